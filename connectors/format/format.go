// Package format is the contract between files and what is in them. Package
// files finds, opens, decompresses and commits files; a format turns their
// bytes into records and back. Implement Input or Output to add a format.
package format

import (
	"context"
	"fmt"
	"io"
)

// MaxRecordSize is the most bytes that one line or row may take in a file.
const MaxRecordSize = 64 << 20

// Input reads records of type T from files. Its methods are called from many
// goroutines at once.
type Input[T any] interface {
	// Check reports why the format cannot read T. It runs when the job is built.
	Check() error
	// Split looks at a file of known size once, settles whatever holds for all
	// of it, and cuts it into parts of about size bytes, in file order.
	Split(ctx context.Context, file File, size int64) ([]Part, error)
	// Open starts reading a part that came from Split or Reader.Rest. A file of
	// unknown size is never split: it is opened as Part{End: -1}.
	Open(file File, part Part) (Reader[T], error)
}

// MessageInput is an Input with a quicker way to read a message, such as a
// Kafka value, than as a small file of its own.
type MessageInput[T any] interface {
	// NewDecoder returns, for one goroutine, what appends a message's records to dst.
	// They may point into the message, which never changes. An error rejects all of it.
	NewDecoder() func(dst []T, message []byte) ([]T, error)
}

// MessageOutput is an Output that can write a record as a message: with no header
// and no line end, and so that a MessageInput of the same format reads it back.
type MessageOutput[T any] interface {
	// NewEncoder returns, for one goroutine, what appends a record's message to dst.
	NewEncoder() func(dst []byte, record T) ([]byte, error)
}

// Binary marks an Input or Output whose files are not text, and so have no text
// encoding. Its method is never called.
type Binary interface{ Binary() }

// File is one input file, already decompressed and, if it is text, in UTF-8
// unless the file itself is at fault.
type File interface {
	// Name is the path as the user would write it.
	Name() string
	// Size is the length in bytes, or -1 for a file that is only worth reading
	// from its start: a compressed or re-encoded one, or a pipe.
	Size() int64
	// Open reads from offset to the end of the file. A pipe opens only once, and
	// its Read returns what has arrived without waiting to fill the buffer.
	Open(offset int64) (io.ReadCloser, error)
}

// Part is the records of a file that start at or after Start and before End.
type Part struct {
	Start int64
	End   int64 // -1 means the end of the file
	// State is the format's own note of what it settled, such as a dialect.
	State []byte
}

// Reader reads the records of one part, in order.
type Reader[T any] interface {
	// Read fills dst, which must not be empty, from its start. It returns how many
	// records it wrote, at least one unless err is set. It stops early rather than wait
	// for a pipe or gather more than about a megabyte. Records must stay valid for good.
	//
	// Records may come with an error. At the end of the part that is io.EOF. After
	// a *RecordError, Read goes on behind the bad record; other errors are final.
	Read(dst []T) (n int, err error)
	// Rest is the part that Read has not yet returned.
	Rest() Part
	// Close closes what the Reader has opened of its File.
	Close() error
}

// TableReader is a Reader that knows the columns of its file even if it has no rows.
type TableReader interface {
	// ColumnNames is valid after the first Read. It is nil if the file names none.
	ColumnNames() []string
}

// RecordError is a malformed record that a job may choose to skip.
type RecordError struct {
	File string
	// Line finds the record's line, from 1. It may read the file up to there, so
	// it is called only when the error is shown.
	Line   func() int64
	Column int    // from 1: the cell in a table, the character in plain text
	Place  string // such as "row 12": in a file with no lines, instead of the two above
	Field  string // the column's name, if it has one
	Err    error
	// Data is a copy of the record without its line end, or nil if it is too long.
	Data []byte
	// Unskippable is set if the fault is not this record's alone, so that skipping
	// it would lose good ones.
	Unskippable bool
}

// Where names the record's file, its Place or else its line and column, and its Field.
func (e *RecordError) Where() string {
	where := e.File + ": " + e.Place
	if e.Place == "" {
		where += fmt.Sprintf("line %d, column %d", e.Line(), e.Column)
	}
	if e.Field != "" {
		where += " (" + e.Field + ")"
	}
	return where
}

func (e *RecordError) Error() string { return e.Where() + ": " + e.Err.Error() }

func (e *RecordError) Unwrap() error { return e.Err }

// Output writes records of type T to files.
type Output[T any] interface {
	// Check reports why the format cannot write T. It runs when the job is built.
	Check() error
	// Extension ends the name of each file written, as in ".csv".
	Extension() string
	// Create starts one file on w. Closing the Writer ends the file, with a valid
	// file even if it has no records, and leaves w open.
	Create(w io.Writer) (Writer[T], error)
}

// Writer writes the records of one file.
type Writer[T any] interface {
	// Write encodes a batch, which is lent for the call. A text format has passed
	// all of it on when Write returns.
	Write(batch []T) error
	Close() error
}

// InputOutput is a format that is both read and written.
type InputOutput[T any] interface {
	Input[T]
	Output[T]
}
