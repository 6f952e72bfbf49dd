package peel

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/peel/internal/bundle"
)

//go:embed bundles/*/bundle.yaml
var shipped embed.FS

// Bundles names the bundles that come with Sluice.
func Bundles() (names []string) {
	entries, _ := shipped.ReadDir("bundles") // it is there
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// Init writes one of Bundles in a folder that has no bundle yet.
func Init(folder, name string) error {
	if !slices.Contains(Bundles(), name) {
		return control.Misusef("there is no bundle %q, only %s", name, strings.Join(Bundles(), ", "))
	}
	files, _ := fs.Sub(shipped, "bundles/"+name) // the name is valid
	err := os.CopyFS(folder, files)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists already", filepath.Join(folder, bundle.FileName))
	}
	return err
}
