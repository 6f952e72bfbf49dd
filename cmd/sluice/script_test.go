package main

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"go/build"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/sluice-engine/sluice/connectors/files"
	"github.com/sluice-engine/sluice/connectors/lines"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

func TestMain(m *testing.M) {
	for _, variable := range os.Environ() {
		// The user's settings must not reach the commands, which are this binary too.
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "SLUICE_") && !slices.Contains([]string{"sluice", "shout"}, filepath.Base(os.Args[0])) {
			os.Unsetenv(name)
		}
	}
	testscript.Main(m, map[string]func(){"sluice": main, "shout": shout})
}

// shout is a user's job. It copies lines in upper case, and obeys two of them.
func shout() {
	input, output := flag.String("input", "-", ""), flag.String("output", "", "")
	dataflow.Main(func(env *dataflow.Env) error {
		loud := op.MapWith(files.Read(env, *input, lines.Text()), func(s *dataflow.Subtask) (func(string) (string, error), error) {
			return func(line string) (string, error) {
				switch line {
				case "panic":
					panic("told to")
				case "hang":
					s.Logger().Info("hanging")
					<-s.Context().Done()
				}
				return strings.ToUpper(line), nil
			}, nil
		}, dataflow.Name("Shout"))
		files.Write(loud, *output, lines.Text())
		return nil
	})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata", Setup: setUp,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "rows": rows, "store": store},
	})
}

// setUp lets a script build Go packages from the caches that the test was built from.
func setUp(env *testscript.Env) error {
	printed, err := exec.Command("go", "env", "-json", "GOCACHE", "GOMODCACHE", "GOFLAGS", "CGO_ENABLED", "GOMOD").Output()
	var values map[string]string
	if err := errors.Join(err, json.Unmarshal(printed, &values)); err != nil {
		return err
	}
	values["ROOT"], values["HOME"], values["GOPROXY"] = filepath.Dir(values["GOMOD"]), filepath.Join(env.WorkDir, ".home"), "off"
	delete(values, "GOMOD")
	if values["SHOUT"], err = exec.LookPath("shout"); err != nil {
		return err
	}
	for name, value := range values {
		env.Setenv(name, value)
	}
	env.Setenv("GORACE", noRacePause)
	env.Setenv("GO_SOURCE", filepath.Join(build.Default.GOROOT, "src"))
	return nil
}

// noRacePause spares each command the second that the race detector waits at exit.
const noRacePause = "atexit_sleep_ms=0"

// exits STATUS COMMAND... checks a command's exit status.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("got %v, want exit status %s", err, args[0])
	}
}

// rows stdout|FOLDER FILE checks a table against a file's, with its rows in any order.
func rows(ts *testscript.TestScript, _ bool, args []string) {
	names := args[:1]
	if args[0] != "stdout" {
		names, _ = filepath.Glob(filepath.Join(ts.MkAbs(args[0]), "part-*"))
	}
	want := slices.Collect(strings.Lines(ts.ReadFile(args[1])))
	var got []string
	for _, name := range names {
		body, headed := strings.CutPrefix(ts.ReadFile(name), want[0])
		if !headed {
			ts.Fatalf("%s does not start with %q", name, want[0])
		}
		got = slices.AppendSeq(got, strings.Lines(body))
	}
	slices.Sort(got)
	if slices.Sort(want[1:]); !slices.Equal(got, want[1:]) {
		ts.Fatalf("got %q, want %q", got, want[1:])
	}
}

// store FILE TEXT writes text with Go's escapes, compressed if the name ends in .gz.
func store(ts *testscript.TestScript, _ bool, args []string) {
	text, err := strconv.Unquote(`"` + args[1] + `"`)
	ts.Check(err)
	if strings.HasSuffix(args[0], ".gz") {
		var compressed strings.Builder
		w := gzip.NewWriter(&compressed)
		_, err := fmt.Fprint(w, text)
		ts.Check(errors.Join(err, w.Close()))
		text = compressed.String()
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(text), 0o666))
}
