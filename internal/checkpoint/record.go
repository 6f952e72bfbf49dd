// Package checkpoint is the stored form of checkpoints and savepoints, and the
// folder that holds them.
//
// A folder has a log, log/0000000001.json and on, and the state files that the
// log refers to. A record either claims the folder for a new run or is a
// checkpoint. Records are only ever created if absent, and each run writes the
// number after its last. So once a successor has claimed the folder, the run
// before it can complete nothing: the number it needs is taken. Claims are kept
// for good, so that this stays true. A savepoint is a folder with one checkpoint.
//
// The newest record also has a mark, an empty file such as log/0000000007.mark.
// Without it, a log that had lost that record would look like an older, whole one.
package checkpoint

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"time"

	"github.com/sluice-engine/sluice/internal/control"
)

const (
	formatName    = "sluice-checkpoint"
	formatVersion = 1
)

// Record is one entry of a folder's log.
type Record struct {
	// Job is the job's name, and JobID tells it from an earlier job of that name.
	Job   string    `json:"job"`
	JobID string    `json:"job_id"`
	Epoch int64     `json:"epoch"`
	Time  time.Time `json:"time"`
	// Owner is set if a cluster ran the job.
	Owner Owner `json:"owner,omitzero"`
	// Previous is the number of the newest checkpoint before this record, or 0.
	Previous int64 `json:"previous"`
	// Savepoint is set in a folder that no job writes to.
	Savepoint bool `json:"savepoint,omitempty"`
	// Checkpoint is nil in a claim.
	Checkpoint *Checkpoint `json:"checkpoint,omitempty"`
}

// Owner is a job on a cluster, under one of its JobManagers.
type Owner struct {
	// Job is the cluster's id for it.
	Job string `json:"job"`
	// Term is that of a JobManager that another can replace, and otherwise 0.
	Term int64 `json:"term,omitempty"`
}

// Checkpoint is all that a job needs to go on.
type Checkpoint struct {
	Barrier   int64 `json:"barrier"`
	KeyGroups int   `json:"key_groups"`
	// Lineage ends with this checkpoint. Before it stand, oldest first, the
	// savepoints of other jobs that this one descends from.
	Lineage []control.CheckpointID `json:"lineage"`
	// First is set if no output was committed before, and Last if the input has ended.
	First bool `json:"first,omitempty"`
	Last  bool `json:"last,omitempty"`
	// Drained is set if the input was ended on request, so that the output is not complete.
	Drained bool `json:"drained,omitempty"`
	// Committed is set once there is nothing left to commit.
	Committed bool `json:"committed,omitempty"`
	// Delivered names the batch results that the streaming part has taken in whole.
	Delivered []string `json:"delivered,omitempty"`
	// Dropped is the state that the run was told to discard when it began.
	Dropped   []string   `json:"dropped,omitempty"`
	Operators []Operator `json:"operators"`
}

// Operator is one operator's part of a checkpoint.
type Operator struct {
	ID         string `json:"id"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	Parameters string `json:"parameters,omitempty"`
	// Tables describes its state; for a source, its positions; for a sink, its pieces.
	Tables   []control.Table `json:"tables,omitempty"`
	Subtasks []control.State `json:"subtasks,omitempty"`
	// Inputs is the version of everything that a source has taken splits from.
	Inputs []Input `json:"inputs,omitempty"`
	// Prepared is a sink's output that may not have been committed.
	Prepared [][]byte `json:"prepared,omitempty"`
}

// Input is something that a source has cut into splits. Its name and version
// are bytes because they need not be UTF-8.
type Input struct {
	Name    []byte `json:"name"`
	Version []byte `json:"version,omitempty"`
}

// Files lists the state files that the checkpoint refers to.
func (c *Checkpoint) Files() (files []control.StateFile) {
	for _, operator := range c.Operators {
		for _, subtask := range operator.Subtasks {
			files = append(files, subtask.Files...)
		}
	}
	return files
}

// envelope is a record's file. The checksum is of the record's bytes as they stand.
type envelope struct {
	Format   string          `json:"format"`
	Version  int             `json:"version"`
	Checksum uint32          `json:"crc32c"`
	Record   json.RawMessage `json:"record"`
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func (r *Record) encode() ([]byte, error) {
	body, err := json.Marshal(r)
	if err != nil {
		return nil, err
	}
	file, err := json.Marshal(envelope{formatName, formatVersion, crc32.Checksum(body, castagnoli), body})
	return append(file, '\n'), err
}

func decode(file []byte) (*Record, error) {
	var e envelope
	switch err := json.Unmarshal(file, &e); {
	case err != nil || !bytes.HasSuffix(file, []byte("\n")):
		return nil, errors.New("it is truncated or damaged")
	case e.Format != formatName:
		return nil, errors.New("it is not a Sluice checkpoint, or is damaged")
	case e.Version > formatVersion:
		return nil, fmt.Errorf("it has format version %d, from a newer Sluice; this one reads up to %d", e.Version, formatVersion)
	case e.Version < 1 || crc32.Checksum(e.Record, castagnoli) != e.Checksum:
		return nil, errors.New("it is damaged: its checksum does not match")
	}
	var record Record
	return &record, json.Unmarshal(e.Record, &record)
}
