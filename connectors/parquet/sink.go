package parquet

import (
	"io"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/sluice-engine/sluice/connectors/internal/columnar"
	"github.com/sluice-engine/sluice/internal/control"
)

// sink is the [columnar.Sink] of a file.
type sink struct {
	settings
	out io.Writer

	bare    columnar.Type // the columns, if no row comes
	file    *file.Writer
	root    *shredder
	columns []*shredder
	group   file.BufferedRowGroupWriter // or nil between two
	weight  int64                       // of the group
	rows    slots                       // scratch space
}

func (s *sink) Gather() int { return int(min(s.rowGroupSize, columnar.BatchBytes)) }

func (s *sink) Write(table columnar.Type, v *columnar.Vector) error {
	if v.Len == 0 {
		s.bare = table
		return nil
	}
	// The library panics on some errors of the file.
	return columnar.Guard(func() (err error) {
		if s.file == nil {
			err = s.begin(table, v)
		} else if err = table.CheckSame(s.root.Type); err != nil {
			err = control.Permanent(err)
		}
		if err != nil {
			return err
		}
		return s.write(v)
	})
}

func (s *sink) begin(table columnar.Type, sample *columnar.Vector) error {
	fields, err := layOutFields(table)
	if err != nil {
		return control.Permanent(err)
	}
	root, err := schema.NewGroupNode("schema", parquet.Repetitions.Required, fields, noID)
	if err != nil {
		return err
	}
	s.root = newShredder(table, "", 0, &s.columns)
	properties := []parquet.WriterProperty{parquet.WithCompression(s.compression), parquet.WithRootRepetition(parquet.Repetitions.Required)}
	if s.compression == compress.Codecs.Zstd {
		properties = append(properties, parquet.WithCompressionLevel(1))
	}
	columns := schema.NewSchema(root)
	for i, v := range leavesOf(sample, nil) {
		if seldomRepeats(v.Ints, v) || seldomRepeats(v.Floats, v) || seldomRepeats(v.Strings, v) {
			properties = append(properties, parquet.WithDictionaryFor(columns.Column(i).Path(), false))
		}
	}
	// The library closes a file that can be closed.
	s.file, err = file.NewParquetWriterWithError(struct{ io.Writer }{s.out}, root, file.WithWriterProps(parquet.NewWriterProperties(properties...)))
	return err
}

func leavesOf(v *columnar.Vector, leaves []*columnar.Vector) []*columnar.Vector {
	for i := range v.Children {
		if child := &v.Children[i]; len(child.Children) == 0 {
			leaves = append(leaves, child)
		} else {
			leaves = leavesOf(child, leaves)
		}
	}
	return leaves
}

// seldomRepeats spots a column whose dictionary would cost time, and soon be given up.
func seldomRepeats[T comparable](values []T, v *columnar.Vector) bool {
	const least, most = 1000, 16 << 10
	if len(values) < least {
		return false
	}
	seen, count := make(map[T]struct{}, min(len(values), most)), 0
	for i, value := range values[:min(len(values), most)] {
		if !v.IsNull(i) {
			seen[value] = struct{}{}
			count++
		}
	}
	// With d values to choose from, about count²/2d repeat. A dictionary holds some 100,000.
	return count >= least && count-len(seen) < count*count/200_000
}

func (s *sink) write(v *columnar.Vector) (err error) {
	if s.group == nil {
		if s.group, err = s.file.AppendBufferedRowGroupChecked(); err != nil {
			return err
		}
		for i, column := range s.columns {
			chunk, err := s.group.Column(i)
			if err != nil {
				return err
			}
			column.use(chunk)
		}
	}
	for len(s.rows.at) < v.Len {
		s.rows = slots{append(s.rows.defs, 0), append(s.rows.reps, 0), append(s.rows.at, int32(len(s.rows.at)))}
	}
	if err := s.root.shred(v, slots{s.rows.defs[:v.Len], s.rows.reps[:v.Len], s.rows.at[:v.Len]}); err != nil {
		return err
	}
	if s.weight += int64(v.Weight(0, v.Len)); s.weight >= s.rowGroupSize {
		err = s.group.Close()
		s.group, s.weight = nil, 0
	}
	return err
}

func (s *sink) Close() error {
	return columnar.Guard(func() error {
		if s.file == nil {
			if err := s.begin(columnar.Type{Kind: columnar.Struct, Fields: s.bare.Fields}, &columnar.Vector{}); err != nil {
				return err
			}
		}
		return s.file.Close()
	})
}
