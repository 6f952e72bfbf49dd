package exchange

import (
	"encoding/binary"
	"testing"
	"testing/synctest"

	"github.com/sluice-engine/sluice/internal/task"
)

func framed(kind frameKind, body ...byte) []byte {
	whole := append(binary.LittleEndian.AppendUint32(nil, uint32(headSize+len(body))), byte(kind))
	return append(append(whole, make([]byte, headSize-1)...), body...)
}

// Whatever bytes another worker sends, a reader gives no more records than that.
func FuzzFramesToAReader(f *testing.F) {
	end := framed(sendEvent, append([]byte{byte(task.End)}, make([]byte, eventSize-1)...)...)
	f.Add(append(framed(sendBatch, 2, 1, 'a', 1, 'b'), end...))
	f.Add(framed(answer, 1))
	f.Fuzz(func(t *testing.T, sent []byte) {
		between(t, "", "writer", func(w *twoWorkers) {
			inlet := w.reading.Inlet(w.newTask(), Channel{}, writingWorker)
			go func() {
				_, _ = w.raw.Write(sent) // it may hang up
				w.raw.Close()
			}()
			if got, _ := drain(inlet); len(got.records) > len(sent) {
				w.t.Fatalf("%d bytes have given %d records", len(sent), len(got.records))
			}
		})
	})
}

// A writer neither panics nor is left with a goroutine that waits for ever, which the bubble would report.
func FuzzFramesToAWriter(f *testing.F) {
	f.Add(append(framed(askIndex), framed(askPiece)...))
	f.Add(framed(giveCredit))
	f.Fuzz(func(t *testing.T, sent []byte) {
		between(t, "", "reader", func(w *twoWorkers) {
			w.storeResult()
			for rest := sent; len(rest) > 4; {
				size := min(int(binary.LittleEndian.Uint32(rest)), len(rest)-4)
				w.toWriter.Send(rest[4:][:size])
				rest = rest[4+size:]
			}
			synctest.Wait()
		})
	})
}
