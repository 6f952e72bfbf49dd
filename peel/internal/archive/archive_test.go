package archive

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}

func listing(t *testing.T, folder string) (paths []string) {
	must(t, fs.WalkDir(os.DirFS(folder), ".", func(path string, _ fs.DirEntry, err error) error {
		paths = append(paths, path)
		return err
	}))
	return paths[1:]
}

// archiveOf has a good file, and then the headers without any content.
func archiveOf(t *testing.T, headers ...tar.Header) []byte {
	var packed bytes.Buffer
	compressed := gzip.NewWriter(&packed)
	archive := tar.NewWriter(compressed)
	for _, header := range append([]tar.Header{{Name: "./a/good"}}, headers...) {
		must(t, archive.WriteHeader(&header))
	}
	archive.Close()
	must(t, compressed.Close())
	return packed.Bytes()
}

func TestWhatIsIncludedComesBack(t *testing.T) {
	from, to := t.TempDir(), filepath.Join(t.TempDir(), "new", "folder")
	must(t, os.CopyFS(from, fstest.MapFS{
		"data/points":     {},
		"empty":           {Mode: fs.ModeDir},
		"results/é/a.log": {},
		"results/é/run":   {Data: []byte("kept")},
		"start.sh":        {Mode: 0o755},
	}))
	var packed bytes.Buffer
	must(t, Pack(&packed, from, func(path string) bool { return path != "data" && path != "results/é/a.log" }))
	must(t, Unpack(&packed, to))
	if got := listing(t, to); !slices.Equal(got, []string{"empty", "results", "results/é", "results/é/run", "start.sh"}) {
		t.Errorf("unpacked %q", got)
	}
	if content, err := os.ReadFile(filepath.Join(to, "results/é/run")); string(content) != "kept" {
		t.Errorf("read %q, %v", content, err)
	}
	if info, err := os.Stat(filepath.Join(to, "start.sh")); err != nil || info.Mode()&0o100 == 0 {
		t.Errorf("the script is not executable: %v, %v", info, err)
	}
}

func TestPackRefusesALinkUnlessItIsLeftOut(t *testing.T) {
	folder := t.TempDir()
	must(t, os.Symlink(t.TempDir(), filepath.Join(folder, "link")))
	wantError(t, Pack(io.Discard, folder, nil), `"link"`)
	must(t, Pack(io.Discard, folder, func(string) bool { return false }))
}

func TestABadArchiveLeavesNothing(t *testing.T) {
	parent := t.TempDir()
	good := archiveOf(t)
	badChecksum := slices.Clone(good)
	badChecksum[len(good)-6] ^= 1
	for name, c := range map[string]struct {
		archive []byte
		want    string
	}{
		"parent":    {archiveOf(t, tar.Header{Name: "../outside"}), "relative"},
		"inner ..":  {archiveOf(t, tar.Header{Name: "a/../b"}), "relative"},
		"absolute":  {archiveOf(t, tar.Header{Name: filepath.Join(parent, "outside")}), "relative"},
		"symlink":   {archiveOf(t, tar.Header{Name: "l", Typeflag: tar.TypeSymlink, Linkname: parent}), "links"},
		"hard link": {archiveOf(t, tar.Header{Name: "l", Typeflag: tar.TypeLink, Linkname: "a/good"}), "links"},
		"device":    {archiveOf(t, tar.Header{Name: "d", Typeflag: tar.TypeChar}), "devices"},
		"twice":     {archiveOf(t, tar.Header{Name: "a/good"}), "exists"},
		"deep":      {archiveOf(t, tar.Header{Name: strings.Repeat("a/", maxDepth) + "b"}), "parts"},
		"huge":      {archiveOf(t, tar.Header{Name: "b", Size: maxBytes + 1}), "64 GiB"},
		"cut short": {good[:len(good)-4], "damaged"},
		"checksum":  {badChecksum, "damaged"},
		"not gzip":  {[]byte("plain text, and no archive"), "not a tar.gz"},
	} {
		t.Run(name, func(t *testing.T) {
			folder := filepath.Join(parent, "into")
			must(t, os.MkdirAll(folder, 0o755))
			wantError(t, Unpack(bytes.NewReader(c.archive), folder), c.want)
			if got := listing(t, parent); !slices.Equal(got, []string{"into"}) {
				t.Errorf("left %q", got)
			}
		})
	}
}

func TestUnpackLeavesAFolderInUseAlone(t *testing.T) {
	folder := t.TempDir()
	must(t, os.WriteFile(filepath.Join(folder, "mine"), nil, 0o600))
	wantError(t, Unpack(bytes.NewReader(archiveOf(t)), folder), "not empty")
	if got := listing(t, folder); !slices.Equal(got, []string{"mine"}) {
		t.Errorf("left %q", got)
	}
}

func TestTheLimitsAreOnTheWholeArchive(t *testing.T) {
	header := &tar.Header{Name: "a", Typeflag: tar.TypeReg, Size: 1}
	for want, used := range map[string]quota{"GiB": {bytes: maxBytes - 1}, "files": {entries: maxEntries - 1}} {
		must(t, used.admit(header))
		wantError(t, used.admit(header), want)
	}
}
