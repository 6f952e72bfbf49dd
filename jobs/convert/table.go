package convert

import (
	"fmt"

	"github.com/sluice-engine/sluice/connectors/row"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

// rowsAlike returns the input with the same columns in every row.
func (j *job) rowsAlike(env *dataflow.Env) dataflow.DataSet[row.Row] {
	rows := read(env, j, j.rowsOf)
	survey := j.survey(env, func() dataflow.DataSet[row.Row] { return rows })
	if survey == nil {
		return rows
	}
	return op.MapWith(rows, func(s *dataflow.Subtask) (func(row.Row) (row.Row, error), error) {
		shape, err := shapeOf(survey, s)
		if err != nil {
			return nil, err
		}
		all, places := shape.Columns(), map[string][]int{}
		for i, name := range all.Names() {
			places[name] = append(places[name], i)
		}
		return func(r row.Row) (row.Row, error) {
			if r.Columns() == all {
				return r, nil
			}
			values, taken := make([]row.Value, all.Len()), make([]bool, all.Len())
			for i, value := range r.Values() {
				free := places[r.Columns().Name(i)]
				for len(free) > 0 && taken[free[0]] {
					free = free[1:]
				}
				if len(free) == 0 {
					return r, dataflow.Permanent(fmt.Errorf("the rows have too many different columns for a table: %d, and then %.100q", all.Len(), r.Columns().Name(i)))
				}
				values[free[0]], taken[free[0]] = value, true
			}
			return row.New(all, values...), nil
		}, nil
	}, op.Uses(survey), dataflow.Name("Fill columns"))
}
