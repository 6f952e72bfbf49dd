package jobmanager

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/jobprocess"
	"github.com/sluice-engine/sluice/internal/protocol"
)

const (
	inputChunk = 256 << 10
	// inputPatience is how long a client has to start sending standard input once that is wanted.
	inputPatience = 30 * time.Second
)

// relay is a job's log, standard output and standard input, between its processes and its client.
type relay struct {
	lines, stdout, collected *tape
	mirroring

	printing sync.Mutex
	// headers has those that have been printed. It is nil if an earlier JobManager printed them.
	headers map[string]bool
	// spooled has the size of each file that holds output back, by its path in the home.
	spooled map[string]int64

	stdin  *io.PipeReader
	supply *io.PipeWriter
	// The job's lock guards these.
	inputAsked, inputSupplied bool
	inputTaken                int64
}

func (j *job) makeRelay() {
	if j.server.archive != nil {
		j.unsaved = make(chan struct{}, 1)
	}
	named := func(name string) *tape {
		return &tape{path: filepath.Join(j.home, name), unsaved: j.unsaved, closed: j.hasEnded(), grown: make(chan struct{})}
	}
	j.lines, j.collected, j.stdout, j.spooled = named("log.jsonl"), named("collected.jsonl"), named("stdout"), map[string]int64{}
	j.stdin, j.supply = io.Pipe()
}

func (j *job) tapes() []*tape { return []*tape{j.lines, j.stdout, j.collected} }

func (j *job) closeRelay() {
	for _, t := range j.tapes() {
		t.close()
	}
	_ = j.stdin.Close() // it cannot fail
}

// take stores what one of the job's processes has logged or printed.
func (j *job) take(from string, body any) {
	switch body := body.(type) {
	case protocol.Log:
		j.log(from, api.LogLine(body))
	case protocol.Output:
		if err := j.print(body); err != nil {
			j.abort(fmt.Errorf("the JobManager could not store the job's standard output: %w", err))
		}
	}
}

func (j *job) log(from string, line api.LogLine) {
	line.From = from
	encoded, err := json.Marshal(line)
	if err == nil {
		err = j.lines.write(append(encoded, '\n'))
	}
	if logger := j.server.Logger; err != nil {
		logger.Warn("a line of a job's log was not stored", "job", j.Program.ID, "cause", err)
	} else if from == api.FromJobManager {
		logger.Info(line.Message, "job", j.Program.ID, "name", j.Program.Name, "details", line.Fields)
	}
}

func (j *job) print(output protocol.Output) error {
	if output.Collected {
		return j.collected.write(output.Data)
	}
	j.printing.Lock()
	defer j.printing.Unlock()
	if output.Spool != "" {
		return j.spool(filepath.Join(jobprocess.SpoolFolder, filepath.Base(output.Spool)), output.Data)
	}
	if output.Header != "" {
		if j.headers == nil || j.headers[output.Header] {
			return nil
		}
		j.headers[output.Header] = true
	}
	return j.stdout.write(output.Data)
}

func (j *job) spool(name string, data []byte) error {
	if err := os.MkdirAll(filepath.Join(j.home, jobprocess.SpoolFolder), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(j.home, name), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	n, err := file.Write(data)
	j.spooled[name] += int64(n)
	return errors.Join(err, file.Close())
}

// readInput waits for the next of the client's standard input.
func (j *job) readInput(offset int64) protocol.Input {
	data, err := make([]byte, inputChunk), j.wantInput(offset)
	n := 0
	for n == 0 && err == nil {
		n, err = j.stdin.Read(data)
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.inputTaken += int64(n); errors.Is(err, io.EOF) {
		err = nil
	}
	return protocol.Input{Data: data[:n], Err: control.Port(control.Permanent(err))}
}

func (j *job) wantInput(offset int64) error {
	j.mu.Lock()
	again, expected := j.inputAsked && offset == 0, j.inputTaken
	j.inputAsked = true
	j.mu.Unlock()
	switch {
	case !j.Attached:
		return errors.New("a detached job has no standard input")
	case again || offset != expected:
		return errors.New("standard input cannot be read a second time")
	case offset > 0:
		return nil
	}
	time.AfterFunc(inputPatience, func() {
		if j.claimInput() {
			j.supply.CloseWithError(errors.New("the job's client has gone, and standard input with it"))
		}
	})
	return j.update(func(r *record) {
		r.ReadsInput, r.Job.WantsInput = true, !j.inputSupplied
		j.announce()
	})
}

// claimInput is true for the one caller that is to supply standard input.
func (j *job) claimInput() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	claimed := j.inputSupplied
	j.inputSupplied, j.Job.WantsInput = true, false
	return !claimed
}

func (j *job) supplyInput(from io.Reader) error {
	if !j.claimInput() {
		return errors.New("the job has its standard input already")
	}
	_, err := io.Copy(j.supply, from)
	if err != nil {
		// Not %w: an io.EOF among the causes would pass for the end.
		err = errors.New("the client's standard input was cut short: " + err.Error())
	}
	j.supply.CloseWithError(err)
	return err
}
