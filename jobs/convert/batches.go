package convert

import (
	"github.com/sluice-engine/sluice/connectors/arrow"
	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/connectors/parquet"
	"github.com/sluice-engine/sluice/connectors/row"
	"github.com/sluice-engine/sluice/dataflow"
)

// batches returns the input as batches.
func (j *job) batches(env *dataflow.Env) dataflow.DataSet[arrow.Batch] {
	return withColumns(env, j, j.readPieces(env, j.piecesOf), "Make batches", func(shape *arrow.Shape) func(piece) (arrow.Batch, error) {
		surveyed := shape.Columns().Len() > 0
		return func(p piece) (arrow.Batch, error) {
			if len(p.Rows) == 0 && !p.isHeader() {
				return p.Batch, nil
			} else if !surveyed { // It is CSV, whose rows are all alike.
				piece{Rows: p.Rows[:min(len(p.Rows), 1)], Header: p.Header}.addTo(shape)
			}
			return shape.Pack(p.Rows)
		}
	})
}

func (j *job) piecesOf(k kind) format.Input[piece] {
	if !k.isColumnar() {
		return j.rowPiecesOf(k)
	}
	var batches format.Input[arrow.Batch] = arrow.Batches()
	if k == kindParquet {
		batches = parquet.Of[arrow.Batch]()
	}
	return gathered[arrow.Batch, piece]{batches, 1, func(one []arrow.Batch, _ row.Columns) piece { return piece{Batch: one[0]} }}
}
