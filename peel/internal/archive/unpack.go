package archive

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
)

// maxPadding is more than any tar writes after its last entry.
const maxPadding = 1 << 20

// Unpack unpacks a tar.gz into a new or empty folder, and never outside it. It refuses absolute names, names with ..,
// links, devices, and more than 64 GiB or a million entries. If it fails, it leaves the folder empty.
func Unpack(r io.Reader, folder string) error {
	compressed, err := gzip.NewReader(r)
	if err != nil {
		return fmt.Errorf("this is not a tar.gz archive: %w", err)
	}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	switch entries, err := fs.ReadDir(root.FS(), "."); {
	case err != nil:
		return err
	case len(entries) > 0:
		return fmt.Errorf("%s is not empty: unpack into a new or empty folder", folder)
	}
	if err := unpackAll(compressed, root); err != nil {
		return errors.Join(err, empty(root))
	}
	return nil
}

func unpackAll(r io.Reader, root *os.Root) error {
	archive := tar.NewReader(r)
	var used quota
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			// gzip verifies its checksum only on reaching its own end.
			if _, err = io.Copy(io.Discard, io.LimitReader(r, maxPadding)); err == nil {
				return nil
			}
		}
		if err != nil {
			return fmt.Errorf("the archive is damaged: %w", err)
		}
		if err = used.admit(header); err == nil {
			err = unpackEntry(archive, root, header)
		}
		if err != nil {
			return fmt.Errorf("cannot unpack %.200q: %w", header.Name, err)
		}
	}
}

func unpackEntry(content io.Reader, root *os.Root, header *tar.Header) error {
	name := path.Clean(header.Name)
	if header.Typeflag == tar.TypeDir {
		return root.MkdirAll(name, 0o755)
	}
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	// Scripts stay executable, but nothing becomes set-user-ID or writable by others.
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fs.FileMode(header.Mode&0o755|0o600))
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close(), root.Chtimes(name, header.ModTime, header.ModTime))
}

func empty(root *os.Root) error {
	entries, err := fs.ReadDir(root.FS(), ".")
	for _, entry := range entries {
		err = errors.Join(err, root.RemoveAll(entry.Name()))
	}
	return err
}
