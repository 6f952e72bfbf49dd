package columnar

import (
	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/connectors/row"
	"github.com/sluice-engine/sluice/internal/codec"
	"github.com/sluice-engine/sluice/internal/control"
)

// sampleBytes is how many bytes of rows, in memory, settle a file's columns.
const sampleBytes = 8 << 20

// rowWriter holds back a file's first rows, to learn its columns from them.
type rowWriter struct {
	sink   Sink
	codec  *codec.Codec[row.Row]
	sample []row.Row
	weight int
	typed  format.Writer[row.Row]
}

func (rowBinding) NewWriter(sink Sink) (format.Writer[row.Row], error) {
	c, err := codec.For[row.Row]()
	return &rowWriter{sink: sink, codec: c}, err
}

func (w *rowWriter) Write(batch []row.Row) error {
	if w.typed != nil {
		return w.typed.Write(batch)
	}
	w.sample = append(w.sample, batch...)
	added := w.sample[len(w.sample)-len(batch):]
	if err := w.codec.Clone(added, added); err != nil { // or their strings would hold on to whole blocks
		return err
	}
	if w.weight += w.codec.Size(added); w.weight < sampleBytes {
		return nil
	}
	return w.settle()
}

func (w *rowWriter) settle() error {
	var shape Shape
	sample := w.sample
	for _, r := range sample {
		shape.Add(r)
	}
	e, err := shape.NewEncoder()
	if err != nil {
		return control.Permanent(err)
	}
	w.typed, w.sample = newWriter(w.sink, e.Type, e.Append), nil
	return w.typed.Write(sample)
}

func (w *rowWriter) Close() error {
	if w.typed == nil {
		if err := w.settle(); err != nil {
			return err
		}
	}
	return w.typed.Close()
}
