package blobs

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-engine/sluice/internal/protocol"
)

// mark is put together as the test runs, so that the test's own binary has none.
func mark(version string) []byte { return fmt.Appendf([]byte(protocol.MarkPrefix), "%s;", version) }

func TestInspectTakesOnlyAJobOfThisProtocolVersion(t *testing.T) {
	self, _ := os.Executable()
	program, err := os.ReadFile(self)
	if err != nil {
		t.Fatal(err)
	}
	for want, content := range map[string][]byte{
		Platform:                    slices.Concat(program, mark(protocol.Version)),
		"protocol version 999":      slices.Concat(program, mark("999")),
		"never calls dataflow.Main": program,
		"it is not a Go program":    slices.Concat([]byte("#!/bin/sh\n"), mark(protocol.Version)),
		"it is no Sluice job":       nil,
	} {
		path := filepath.Join(t.TempDir(), "job")
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		if platform, err := Inspect(path); !strings.Contains(fmt.Sprint(platform, err), want) {
			t.Errorf("got %q and %v, want %q", platform, err, want)
		}
	}
}

func TestAMarkIsFoundAcrossTheEdgeOfAWindowAndAfterABarePrefix(t *testing.T) {
	for at := 1<<20 - 2*maxMark; at <= 1<<20; at += 5 {
		content := make([]byte, at+maxMark)
		copy(content[at-maxMark:], protocol.MarkPrefix)
		copy(content[at:], mark("123456789"))
		if version, err := findMark(bytes.NewReader(content)); version != "123456789" {
			t.Fatalf("at %d it finds %q: %v", at, version, err)
		}
	}
}
