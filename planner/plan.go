package planner

import (
	"cmp"
	"slices"

	"github.com/rddsql/rddsql/internal/exec"
	"github.com/rddsql/rddsql/internal/expr"
	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/planner/internal/bind"
	"github.com/rddsql/rddsql/planner/internal/logical"
	"github.com/rddsql/rddsql/planner/internal/lower"
	"github.com/rddsql/rddsql/planner/internal/rules"
	"github.com/rddsql/rddsql/rdd"
)

// Plan is a bound statement.
type Plan struct {
	bound   *bind.Statement
	env     *expr.Env
	options Options
	noting  bool
	again   func() (*Plan, error)
}

// Fields returns the columns of the plan's rows.
func (p *Plan) Fields() []vec.Field {
	fields := make([]vec.Field, len(p.bound.Output))
	for i, column := range p.bound.Output {
		fields[i] = vec.Field{Name: p.bound.Names[i], Type: column.T}
	}
	return fields
}

// Returning returns those of the Fields, at their end, that a RETURNING clause asked for.
func (p *Plan) Returning() []vec.Field { return p.Fields()[len(p.bound.Output)-p.bound.Returning:] }

// Constant returns the rows of a plan that is only a list of values, and nil for any other. It
// spares a small INSERT, or a SELECT without FROM, the cost of a job.
func (p *Plan) Constant() (*vec.Batch, error) {
	values := asValues(p.bound.Root)
	if values == nil || p.bound.HasSubquery || !slices.Equal(values.Out, p.bound.Output) {
		return nil, nil
	}
	batch := vec.NewBatch(vec.TypesOf(p.Fields()))
	for i, row := range values.Rows {
		for j, cell := range row {
			if constant, ok := cell.(*expr.Const); ok {
				batch.Columns[j].AppendRow(constant.Value, 0)
				continue
			}
			// Each cell draws random numbers of its own.
			value, err := expr.Evaluate(cell, p.env.ForPartition(i*len(row)+j))
			if err != nil {
				return nil, err
			}
			batch.Columns[j].AppendRow(value, 0)
		}
	}
	batch.N = len(values.Rows)
	return batch, nil
}

func asValues(root logical.Node) *logical.Values {
	if project, ok := root.(*logical.Project); ok {
		if from, ok := project.Input.(*logical.Values); ok && len(from.Out) == 0 && len(from.Rows) == 1 {
			return &logical.Values{Out: project.Out, Rows: [][]expr.Expr{project.Values}}
		}
	}
	values, _ := root.(*logical.Values)
	return values
}

// Pipelined reports whether the plan only filters, projects and unnests, so that each partition of
// its result comes from one partition of a table.
func (p *Plan) Pipelined() bool {
	return !p.bound.HasSubquery && !logical.Any(p.bound.Root, func(n logical.Node) bool {
		switch n := n.(type) {
		case *logical.Aggregate, *logical.Window, *logical.Sort, *logical.Recursive:
			return true
		case *logical.Join:
			return !n.Lateral
		}
		return false
	})
}

// Patient returns the plan to run in place of one that has failed, if the error may have come
// from rows of a subquery that nothing needed, and otherwise nil. The new plan is slower, and raises no such error.
func (p *Plan) Patient() (*Plan, error) {
	if !p.bound.RunsAhead || p.bound.Patient {
		return nil, nil
	}
	patient, err := p.again()
	if err == nil {
		patient.bound.Patient = true
	}
	return patient, err
}

// NoteEstimates has Lower tell each dataset how many rows are expected of it, for EXPLAIN.
func (p *Plan) NoteEstimates() { p.noting = true }

// Lower optimizes the plan and returns its rows, with the columns of Fields. Call it only once.
func (p *Plan) Lower(c *rdd.Context) (*rdd.RDD[*vec.Batch], error) {
	query := &p.bound.Query
	if err := rules.Optimize(query, p.env, rules.Options{Disabled: p.options.Plain}); err != nil {
		return nil, err
	}
	return lower.Query(c, query, lower.Options{
		Settings:      exec.Settings{Env: p.env, BatchRows: cmp.Or(p.options.BatchRows, vec.BatchRows)},
		Partitions:    p.options.Partitions,
		NoteEstimates: p.noting,
	})
}
