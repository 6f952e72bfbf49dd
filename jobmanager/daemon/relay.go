package daemon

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

	printing sync.Mutex
	// headers has those that have been printed. It is nil if an earlier JobManager printed them.
	headers map[string]bool

	stdin  *io.PipeReader
	supply *io.PipeWriter
	// The job's lock guards these.
	inputAsked, inputSupplied bool
	inputTaken                int64
}

func (j *job) openRelay() (err error) {
	if j.lines, err = openTape(filepath.Join(j.home, "log.jsonl"), j.hasEnded()); err != nil {
		return err
	}
	if j.collected, err = openTape(filepath.Join(j.home, "collected.jsonl"), j.hasEnded()); err != nil {
		return err
	}
	if j.stdout, err = openTape(filepath.Join(j.home, "stdout"), j.hasEnded()); err == nil && j.stdout.size == 0 {
		j.headers = map[string]bool{}
	}
	j.stdin, j.supply = io.Pipe()
	return err
}

func (j *job) closeRelay() {
	j.lines.close()
	j.stdout.close()
	j.collected.close()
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
	} else if output.Spool != "" {
		folder := filepath.Join(j.home, jobprocess.SpoolFolder)
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return err
		}
		file, err := os.OpenFile(filepath.Join(folder, filepath.Base(output.Spool)), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
		if err != nil {
			return err
		}
		_, err = file.Write(output.Data)
		return errors.Join(err, file.Close())
	}
	j.printing.Lock()
	defer j.printing.Unlock()
	if output.Header != "" {
		if j.headers == nil || j.headers[output.Header] {
			return nil
		}
		j.headers[output.Header] = true
	}
	return j.stdout.write(output.Data)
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
