package watch

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/console"
)

func TestASignalsEchoDoesNotCancelAStopAndALaterSignalDoes(t *testing.T) {
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	synctest.Test(t, func(t *testing.T) {
		signals, stops, cancels := make(chan os.Signal, 2), make(chan bool, 2), make(chan error, 2)
		defer close(signals)
		go Obey(signals, api.Job{CheckpointDir: "there", Progress: api.Progress{Streaming: true}}, func() error {
			stops <- true
			runtime.Goexit() // as a stop that never returns
			return nil
		}, func(cause error) { cancels <- cause }, console.New(log))
		for range 2 {
			synctest.Wait()
			signals <- os.Interrupt
		}
		if time.Sleep(time.Second); len(stops) != 1 || len(cancels) != 0 {
			t.Fatalf("a signal and its echo made %d stops and %d cancels", len(stops), len(cancels))
		}
		signals <- os.Interrupt
		if time.Sleep(time.Second); len(cancels) != 1 || (<-cancels).Error() != "cancelled by a signal (interrupt)" {
			t.Fatal("a later signal did not cancel the job")
		}
	})
}
