package results

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func fieldsIn(t *testing.T, folder string) (fields map[string]any) {
	content, err := os.ReadFile(filepath.Join(folder, File))
	if err != nil || json.Unmarshal(content, &fields) != nil {
		t.Fatalf("%s cannot be read: %v", folder, err)
	}
	return fields
}

// The sample stands for what users have on their disks, and must never change. A new format gets a new folder.
func TestFormat1OpensWhole(t *testing.T) {
	runs, err := ReadAll("testdata")
	if err != nil || len(runs) != 1 {
		t.Fatalf("%d runs were read: %v", len(runs), err)
	}
	saved := t.TempDir()
	if err := runs[0].Save(saved); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(fieldsIn(t, "testdata/format-1"), fieldsIn(t, saved)); diff != "" {
		t.Error(diff)
	}
}

func TestWhatIsNoRecordIsRefused(t *testing.T) {
	for content, shows := range map[string]string{`{"version": 2, "nodes": 1}`: "format version 2", `{"version": 1`: "damaged", `{}`: "not the record"} {
		folder := t.TempDir()
		if err := os.WriteFile(filepath.Join(folder, File), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := ReadAll(folder); !strings.Contains(fmt.Sprint(err), shows) {
			t.Errorf("%s: got %v, want %q", content, err, shows)
		}
	}
}
