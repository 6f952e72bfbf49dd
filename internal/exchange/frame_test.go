package exchange

import (
	"encoding/binary"
	"errors"
	"math"
	"testing"
	"testing/synctest"

	"github.com/sluice-engine/sluice/internal/link"
	"github.com/sluice-engine/sluice/internal/spill"
	"github.com/sluice-engine/sluice/internal/task"
)

func TestAReaderRefusesAMalformedFrame(t *testing.T) {
	event := func(kind task.EventKind) []byte { return append([]byte{byte(kind)}, make([]byte, eventSize-1)...) }
	for name, send := range map[string]func(*link.Conn){
		"half a head":               func(c *link.Conn) { c.Send(make([]byte, headSize-1)) },
		"an unknown kind":           func(c *link.Conn) { head{kind: 99}.send(c, nil) },
		"a question":                func(c *link.Conn) { head{kind: askIndex}.send(c, nil) },
		"an answer to nothing":      func(c *link.Conn) { head{kind: answer, number: 5}.send(c, nil) },
		"an unknown channel":        func(c *link.Conn) { head{kind: sendBatch, at: address{9}}.send(c, nil) },
		"half an event":             func(c *link.Conn) { head{kind: sendEvent}.send(c, event(task.End)[:5]) },
		"an event of no kind":       func(c *link.Conn) { head{kind: sendEvent}.send(c, event(0)) },
		"an event of a chain's own": func(c *link.Conn) { head{kind: sendEvent}.send(c, event(task.SplitAdded)) },
		"more than its credit": func(c *link.Conn) {
			for range farCredit + 1 {
				head{kind: sendEvent}.send(c, event(task.Watermark))
			}
		},
	} {
		between(t, name, "writer", func(w *twoWorkers) {
			inlet := w.reading.Inlet(w.newTask(), Channel{}, writingWorker)
			send(w.toReader)
			_, err := drain(inlet)
			w.wantLost(err, errMalformed.Error())
		})
	}
}

func TestABatchThatClaimsMoreRecordsThanItHasIsAnError(t *testing.T) {
	between(t, "a trillion", "writer", func(w *twoWorkers) {
		inlet := w.reading.Inlet(w.newTask(), Channel{}, writingWorker)
		head{kind: sendBatch}.send(w.toReader, binary.AppendUvarint(nil, 1<<40))
		head{kind: sendEvent}.send(w.toReader, append([]byte{byte(task.End)}, make([]byte, eventSize-1)...))
		if got, err := drain(inlet); err == nil {
			w.t.Errorf("it is read as %d records", len(got.records))
		}
	})
}

func TestAReaderRefusesAMalformedAnswer(t *testing.T) {
	encode := func(channels ...[]indexEntry) []byte {
		encoded, _ := indexCodec().Append(nil, &index{Channels: channels})
		return encoded
	}
	onePiece := encode([]indexEntry{{}})
	for name, answers := range map[string][][]byte{
		"half an index":             {onePiece[:len(onePiece)-1]},
		"an index of no channels":   {encode()},
		"a run with no start":       {encode([]indexEntry{{InRun: true}})},
		"a run with a gap":          {encode([]indexEntry{{InRun: true, StartsRun: true}, {}})},
		"a negative size":           {encode([]indexEntry{{Volume: spill.Volume{Bytes: -1}}})},
		"half a length":             {onePiece, {1, 0}},
		"a length beyond the piece": {onePiece, {0xff, 0xff, 0xff, 0xff, 0}},
	} {
		between(t, name, "writer", func(w *twoWorkers) {
			go func() {
				for _, body := range answers {
					asked, err := receiveFrame(w.toReader)
					task.Must(err)
					head{answer, asked.number, asked.at}.send(w.toReader, body)
				}
			}()
			inlet, err := w.open(0)
			if err == nil {
				_, err = drain(inlet)
			}
			w.wantLost(err, errMalformed.Error())
		})
	}
}

func TestAWriterRefusesQuestionsOutOfRangeAndHangsUpOnOtherFrames(t *testing.T) {
	between(t, "in turn", "reader", func(w *twoWorkers) {
		w.storeResult()
		for _, asked := range []head{
			{kind: askIndex, at: address{-1}},
			{kind: askIndex, at: address{3: -2}},
			{kind: askIndex, at: address{3: math.MaxInt32}},
			{kind: askPiece, at: address{3: everyChannel}},
			{kind: askPiece, at: address{4: -1}},
			{kind: askPiece, at: address{4: math.MaxInt32}},
		} {
			asked.send(w.toWriter, nil)
			if f, err := receiveFrame(w.toWriter); err != nil || f.kind != refusal {
				w.t.Fatalf("%v is not refused: %v", asked, err)
			}
		}
		head{kind: sendBatch}.send(w.toWriter, nil)
		synctest.Wait()
		if _, err := receiveFrame(w.toWriter); !errors.Is(err, link.ErrClosed) {
			w.t.Errorf("after a frame that only a writer sends: %v", err)
		}
	})
}
