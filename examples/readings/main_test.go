package main

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestReadingsAreSummarised(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("in.csv", []byte("sensor,timestamp,value\na,2025-01-01T09:01:00Z,1\na,2025-01-01T09:02:00Z,3\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	defer func(own *flag.FlagSet) { flag.CommandLine = own }(flag.CommandLine)
	flag.CommandLine = flag.NewFlagSet("readings", flag.PanicOnError)
	os.Args = []string{"readings", "--input", "in.csv", "--output", "out"}
	main()
	var written []byte
	parts, _ := filepath.Glob("out/part-*")
	for _, part := range parts {
		content, _ := os.ReadFile(part)
		written = append(written, content...)
	}
	if !strings.Contains(string(written), "a,2025-01-01T09:00:00Z,2025-01-01T09:05:00Z,") {
		t.Errorf("got %s", written)
	}
}
