package files_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/sluice-engine/sluice/connectors/csv"
	"github.com/sluice-engine/sluice/connectors/files"
	"github.com/sluice-engine/sluice/connectors/lines"
	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

func stdin(text string) []dataflow.RunOption {
	return []dataflow.RunOption{dataflow.WithStdin(strings.NewReader(text)), dataflow.WithParallelism(2), dataflow.WithWireEncoding()}
}

func TestStandardInput(t *testing.T) {
	got, err := readWith(t, stdin("name,count\r\na,1\r\nb,2"), "-", csv.Of[row]())
	wantRecords(t, got, err, row{"a", 1}, row{"b", 2})
	text, err := readWith(t, stdin("\xe9"), "/dev/stdin", lines.Text(), files.Encoding("latin1"))
	wantRecords(t, text, err, "é")
	text, err = readWith(t, stdin(""), "-", lines.Text())
	wantRecords(t, text, err)

	_, err = readWith(t, stdin("name,count\na,1\nb,x\n"), "-", csv.Of[row]())
	wantError(t, err, "standard input: line 3, column 2")
	_, err = readWith(t, stdin(zipped("a\n")), "-", lines.Text())
	wantError(t, err, "standard input is compressed with gzip")
	_, err = runJob(t.Context(), func(env *dataflow.Env) {
		values.Collect(files.Read(env, "-", lines.Text()))
		values.Collect(files.Read(env, "-", lines.Text()))
	})
	wantError(t, err, "only once")
}

func TestNamedPipe(t *testing.T) {
	inFolder(t, nil)
	must(t, syscall.Mkfifo("pipe.gz", 0o666))
	written := make(chan error)
	go func() { written <- os.WriteFile("pipe.gz", []byte(zipped("a\nb")), 0) }()
	got, err := readLines(t, "pipe.gz")
	wantRecords(t, got, err, "a", "b")
	must(t, <-written)

	got, err = readLines(t, ".")
	wantRecords(t, got, err)
}

func TestProcessSubstitution(t *testing.T) {
	r, w, err := os.Pipe()
	must(t, err)
	defer r.Close()
	_, err = w.WriteString("a\n")
	must(t, errors.Join(err, w.Close()))
	got, err := readLines(t, fmt.Sprint("/dev/fd/", r.Fd()))
	wantRecords(t, got, err, "a")
}

func TestCancelEndsABlockedRead(t *testing.T) {
	inFolder(t, nil)
	must(t, syscall.Mkfifo("pipe", 0o666))
	for name, open := range map[string]func() (path string, r io.Reader, w io.WriteCloser){
		"blocking file": func() (string, io.Reader, io.WriteCloser) {
			var fds [2]int
			must(t, syscall.Pipe(fds[:]))
			return "-", os.NewFile(uintptr(fds[0]), "in"), os.NewFile(uintptr(fds[1]), "out")
		},
		"io.Pipe": func() (string, io.Reader, io.WriteCloser) {
			r, w := io.Pipe()
			return "-", r, w
		},
		"named pipe": func() (string, io.Reader, io.WriteCloser) {
			w, err := os.OpenFile("pipe", os.O_RDWR, 0)
			must(t, err)
			return "pipe", strings.NewReader(""), w
		},
	} {
		for _, mode := range []dataflow.RunOption{dataflow.WithMode(dataflow.Batch), dataflow.WithMode(dataflow.Streaming)} {
			path, r, w := open()
			var writing sync.WaitGroup
			writing.Go(func() { _, _ = io.WriteString(w, "a\nunfinished") })
			ctx, cancel := context.WithCancel(t.Context())
			_, err := runJob(ctx, func(env *dataflow.Env) {
				values.Collect(op.Map(files.Read(env, path, lines.Text()), func(line string) string {
					go cancel()
					return line
				}))
			}, dataflow.WithStdin(r), mode)
			cancel()
			must(t, w.Close())
			writing.Wait()
			if !errors.Is(err, context.Canceled) {
				t.Errorf("%s: got %v", name, err)
			}
		}
	}
}
