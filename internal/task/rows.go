package task

// manyRows is a record that stands for any number of rows of the input or output.
type manyRows interface{ RowCount() int }

// rowCounter returns what counts some records: as their rows if asRows is set and they have any.
func rowCounter[T any](asRows bool) func([]T) int64 {
	if _, has := any((*T)(nil)).(manyRows); !has || !asRows {
		return func(records []T) int64 { return int64(len(records)) }
	}
	return func(records []T) (rows int64) {
		for i := range records {
			rows += int64(any(&records[i]).(manyRows).RowCount())
		}
		return rows
	}
}
