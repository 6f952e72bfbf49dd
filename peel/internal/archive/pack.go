// Package archive packs a folder into a tar.gz and unpacks one. An archive holds only plain files and folders.
package archive

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"
)

// Pack writes a folder as a tar.gz. include gets slash-separated relative paths, and false leaves out a file or a
// whole folder; nil includes everything. What Unpack would refuse, such as a link, is an error here.
func Pack(w io.Writer, folder string, include func(path string) bool) error {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	compressed := gzip.NewWriter(w)
	archive := tar.NewWriter(compressed)
	var used quota
	err = fs.WalkDir(root.FS(), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == "." {
			return err
		}
		if include != nil && !include(path) {
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		}
		if err := packEntry(archive, root, path, &used); err != nil {
			return fmt.Errorf("cannot pack %q: %w", path, err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return errors.Join(archive.Close(), compressed.Close())
}

func packEntry(archive *tar.Writer, root *os.Root, path string, used *quota) error {
	info, err := root.Lstat(path)
	if err != nil {
		return err
	}
	// Owners are left out, since an archive is for handing to someone else.
	header := &tar.Header{Name: path, Mode: int64(info.Mode().Perm()), ModTime: info.ModTime().Truncate(time.Second)}
	switch {
	case info.IsDir():
		header.Typeflag, header.Name = tar.TypeDir, path+"/"
	case info.Mode().IsRegular():
		header.Typeflag, header.Size = tar.TypeReg, info.Size()
	default:
		return errNotPlain
	}
	if err := used.admit(header); err != nil {
		return err
	}
	if err := archive.WriteHeader(header); err != nil || info.IsDir() {
		return err
	}
	file, err := root.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	// A log may still be growing.
	if _, err = io.CopyN(archive, file, header.Size); errors.Is(err, io.EOF) {
		return errors.New("it shrank while it was being read")
	}
	return err
}
