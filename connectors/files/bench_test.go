package files_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-engine/sluice/connectors/files"
	"github.com/sluice-engine/sluice/connectors/lines"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

func writeInput(b *testing.B, count, size int) string {
	dir := b.TempDir()
	text := []byte(strings.Repeat(strings.Repeat("x", 63)+"\n", size/64))
	for i := range count {
		name := filepath.Join(dir, fmt.Sprint(i/20), fmt.Sprint(i, ".txt"))
		if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			b.Fatal(err)
		}
		if err := os.WriteFile(name, text, 0o666); err != nil {
			b.Fatal(err)
		}
	}
	b.SetBytes(int64(count * size))
	return dir
}

func benchmarkJob(b *testing.B, build func(*dataflow.Env)) {
	for b.Loop() {
		if _, err := runJob(b.Context(), build, dataflow.WithParallelism(2)); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkReadSmallFiles(b *testing.B) {
	dir := writeInput(b, 10_000, 4<<10)
	for name, path := range map[string]string{"folder": dir, "pattern": dir + "/**/*.txt"} {
		b.Run(name, func(b *testing.B) {
			benchmarkJob(b, func(env *dataflow.Env) {
				none := op.Filter(files.Read(env, path, lines.Text()), func(string) bool { return false })
				files.Write(none, "-", lines.Text())
			})
		})
	}
}

func BenchmarkCopy(b *testing.B) {
	for name, size := range map[string]int{"1KiB": 1 << 10, "64MiB": 64 << 20} {
		b.Run(name, func(b *testing.B) {
			in, out := writeInput(b, 1, size), b.TempDir()
			benchmarkJob(b, func(env *dataflow.Env) {
				files.Write(files.Read(env, in, lines.Text()), out, lines.Text(), files.Overwrite())
			})
		})
	}
}
