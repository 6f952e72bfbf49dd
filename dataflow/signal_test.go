package dataflow_test

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/console"
)

func TestASignalsEchoDoesNotCancelAStopAndALaterSignalDoes(t *testing.T) {
	bubble(t, func(r *rig) {
		log, err := os.Create(filepath.Join(r.TempDir(), "log"))
		r.must(err)
		defer log.Close()
		stuck := &probe{splits: 1, each: 1, hook: func(ctx context.Context, call string) error {
			if call == "sink.Write" {
				<-ctx.Done()
			}
			return nil
		}}
		ctx, cancel := context.WithCancelCause(r.context())
		defer cancel(nil)
		job, signals := r.startIn(ctx, stuck.committing, streaming, onRequest), make(chan os.Signal, 2)
		go dataflow.ObeySignals(signals, job, "", func(cause error) {
			cancel(cause)
			runtime.Goexit() // or it would wait for a signal to end the process
		}, console.New(log))
		for range 2 {
			synctest.Wait()
			signals <- os.Interrupt
		}
		time.Sleep(time.Second)
		r.must(context.Cause(ctx))
		signals <- os.Interrupt
		_, err = job.Wait()
		r.wantError(err, "cancelled by a signal")
	})
}
