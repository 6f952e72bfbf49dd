package files_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/sluice-engine/sluice/connectors/files"
	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/connectors/lines"
	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	goleak.VerifyTestMain(m)
}

type tree = map[string]string

// inFolder makes the test's working folder a new one that holds the tree.
func inFolder(t *testing.T, content tree) {
	t.Chdir(t.TempDir())
	for name, text := range content {
		put(t, name, text)
	}
}

func put(t *testing.T, name, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(name), 0o777))
	must(t, os.WriteFile(name, []byte(text), 0o666))
}

// treeOf returns the files under dir, and its empty folders with a final slash.
func treeOf(t *testing.T, dir string) tree {
	t.Helper()
	found := tree{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		delete(found, filepath.Dir(name)+"/")
		if entry.IsDir() {
			found[name+"/"] = ""
		} else if entry.Type().IsRegular() {
			data, err := os.ReadFile(filepath.Join(dir, name))
			found[name] = string(data)
			return err
		}
		return nil
	}))
	return found
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if err == nil || !strings.Contains(err.Error(), phrase) {
			t.Fatalf("got error %v, want one with %q", err, phrase)
		}
	}
}

func wantRecords[T comparable](t *testing.T, got []T, err error, want ...T) {
	t.Helper()
	if err != nil || !slices.Equal(got, want) {
		t.Fatalf("got %.200v, %v; want %.200v", got, err, want)
	}
}

func zipped(text string) string {
	var file bytes.Buffer
	w := gzip.NewWriter(&file)
	w.Name = "name"
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return file.String()
}

// runJob runs at parallelism 1 unless the options say otherwise.
func runJob(ctx context.Context, build func(*dataflow.Env), options ...dataflow.RunOption) (*dataflow.Result, error) {
	options = append([]dataflow.RunOption{dataflow.WithParallelism(1)}, options...)
	return dataflow.Run(ctx, func(env *dataflow.Env) error {
		build(env)
		return nil
	}, options...)
}

func readWith[T any](t *testing.T, run []dataflow.RunOption, path string, f format.Input[T], options ...dataflow.Option) ([]T, error) {
	var records *values.Collected[T]
	if _, err := runJob(t.Context(), func(env *dataflow.Env) {
		records = values.Collect(files.Read(env, path, f, options...))
	}, run...); err != nil {
		return nil, err
	}
	return records.Records(), nil
}

func readLines(t *testing.T, path string, options ...dataflow.Option) ([]string, error) {
	return readWith(t, nil, path, lines.Text(), options...)
}
