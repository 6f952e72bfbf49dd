package workflow_test

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/workflow"
)

func command(ctx context.Context, call workflow.Call, options ...dataflow.Option) (workflow.Output[string], error) {
	got, err := try(ctx, func(env *dataflow.Env) workflow.Step[workflow.Output[string]] {
		return workflow.Command(workflow.Each(values.Slice(env, []string{"subject-7"})), func(string) workflow.Call { return call }, options...)
	})
	if err != nil {
		return workflow.Output[string]{}, err
	}
	return got[0], nil
}

func script(text string, args ...string) workflow.Call {
	return workflow.Call{Args: append([]string{"sh", "-c", text, "sh"}, args...)}
}

func TestACommandGetsItsCallAsItIs(t *testing.T) {
	t.Setenv("SLUICE_TOKEN", "secret")
	const name = `it's "a" $(touch x) *; b`
	call := script(`printf '%s|' "$#" "$1" "$A" "$SLUICE_TOKEN" "$(cat)" "$(ls)"; echo said >&2`, name)
	call.Dir, call.Env, call.Stdin = t.TempDir(), []string{"A=b"}, "in"
	want := workflow.Output[string]{Value: "subject-7", Stdout: "1|" + name + "|b||in||", Stderr: "said\n"}
	if got, err := command(t.Context(), call); err != nil || got != want {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAFailureNamesItsRecordStatusAndLastLines(t *testing.T) {
	_, err := command(t.Context(), script(`seq 100 >&2; exit 3`), workflow.Retries(1))
	expectError(t, err, "exit status 3, the last of 2 tries", "for the record subject-7", "ends:\n    91\n", "100\n  in Command (command_test.go")
	_, err = command(t.Context(), workflow.Call{Args: []string{"no-such-program"}})
	expectError(t, err, `"no-such-program": executable file not found`, "subject-7")
	_, err = command(t.Context(), script(`exec sleep 600`), workflow.Timeout(time.Millisecond))
	expectError(t, err, "time-out of 1ms", "subject-7")
	_, err = command(t.Context(), workflow.Call{Args: []string{"yes"}})
	expectError(t, err, "more than 16 MiB")
	if got, err := command(t.Context(), script(`echo no >&2; exit 4`), workflow.KeepGoing()); err != nil || got.Status != 4 || got.Failure != "exit status 4" || got.Stderr != "no\n" {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestACommandIsTriedAgain(t *testing.T) {
	got, err := command(t.Context(), script(`echo x >>"$1"; cat "$1"; test $(wc -l <"$1") = 3`, filepath.Join(t.TempDir(), "tries")), workflow.Retries(5))
	if err != nil || got.Stdout != "x\nx\nx\n" {
		t.Errorf("got %+v, %v", got, err)
	}
}

// A grandchild holds a pipe open, which therefore ends only once that has died.
func TestAProcessGroupDiesWithItsTask(t *testing.T) {
	for _, ending := range []string{"wait", "exit 0"} {
		pipe := filepath.Join(t.TempDir(), "pipe")
		if err := syscall.Mkfifo(pipe, 0o600); err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		ended := make(chan error)
		go func() {
			_, err := command(ctx, script(`exec 3>"$1"; (trap '' TERM; sleep 600) & `+ending, pipe))
			ended <- err
		}()
		held, err := os.Open(pipe)
		if err != nil {
			t.Fatal(err)
		} else if ending == "wait" {
			cancel()
		}
		if _, err := io.ReadAll(held); err != nil || (<-ended == nil) == (ending == "wait") {
			t.Errorf("after %s: %v", ending, err)
		}
		held.Close()
		cancel()
	}
}

func TestAScriptsChildHasTimeToCleanUp(t *testing.T) {
	ready, cleaned := filepath.Join(t.TempDir(), "ready"), filepath.Join(t.TempDir(), "cleaned")
	if err := syscall.Mkfifo(ready, 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		_, _ = os.ReadFile(ready)
	}()
	_, err := command(ctx, script(`(trap 'sleep 0.05; : >"$2"; exit' TERM; : >"$1"; while :; do sleep 0.01; done) & wait`, ready, cleaned))
	if _, missing := os.Stat(cleaned); err == nil || missing != nil {
		t.Errorf("the job gives %v, and the child's file %v", err, missing)
	}
}
