package main

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"
)

// TestMain lets the test binary stand in for the harness as the launcher.
func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == launchArgument {
		os.Exit(launch(os.Args[2:]))
	}
	os.Exit(m.Run())
}

func TestMeasureLeavesOutTheHarnessMemory(t *testing.T) {
	const held = 128 << 20
	answers := bytes.Repeat([]byte{1}, held)
	m, err := measure(t.Context(), []string{"sh", "-c", "echo a warning; echo 'wordcount finished in 1m2.5s, 3 rows' >&2"})
	runtime.KeepAlive(answers)
	if err != nil {
		t.Fatal(err)
	}
	if want := 62500 * time.Millisecond; m.Job != want {
		t.Errorf("the job took %v, want %v", m.Job, want)
	}
	if m.PeakBytes < 100<<10 || m.PeakBytes >= held {
		t.Errorf("a shell's peak memory is %d bytes", m.PeakBytes)
	}
}

func TestMeasureShowsWhatAFailedRunPrinted(t *testing.T) {
	for _, script := range []string{"echo the cause >&2; exit 3", "echo the cause, and no time >&2"} {
		if _, err := measure(t.Context(), []string{"sh", "-c", script}); !strings.Contains(fmt.Sprint(err), "the cause") {
			t.Errorf("%s: got %v", script, err)
		}
	}
}
