package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/sluice-engine/sluice/internal/labels"
	"github.com/sluice-engine/sluice/internal/memory"
	"github.com/sluice-engine/sluice/internal/settings"
)

// size is a flag of bytes.
type size struct{ bytes *int64 }

func (s size) Set(text string) (err error) {
	*s.bytes, err = settings.ParseSize(text)
	return err
}

func (s size) String() string {
	if *s.bytes == 0 {
		return ""
	}
	return memory.Size(*s.bytes)
}

func (size) Type() string { return "size" }

// ownFolder is dir, or if that is "" a folder of the user's.
func ownFolder(dir, name string) (string, error) {
	if dir != "" {
		return filepath.Abs(dir)
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("give --dir: %w", err)
	}
	return filepath.Join(home, ".sluice", name), nil
}

type labelList struct{ into *labels.Set }

func (l labelList) Set(list string) error { return l.into.Set(list) }
func (l labelList) String() string        { return l.into.String() }
func (labelList) Type() string            { return "labels" }
