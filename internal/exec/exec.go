// Package exec holds the relational operators, as transformations of RDDs of column batches.
//
// This package has the operators that work a batch at a time, and what all operators share.
// Those that keep state and may spill have subpackages: join, aggregate, sorting and window.
package exec

import (
	"slices"
	"strings"

	"github.com/rddsql/rddsql/internal/expr"
	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/rdd"
)

type (
	// Dataset is an RDD of batches. It never emits an empty one.
	Dataset = rdd.RDD[*vec.Batch]
	// Input pushes one partition's batches to a callback.
	Input = rdd.Input[*vec.Batch]
	// Emit receives a borrowed batch.
	Emit = func(*vec.Batch) error
)

// Stream is a dataset together with the names of its batches' columns.
type Stream struct {
	Data    *Dataset
	Columns Layout
	// Whole is set if the planner asked for each group to be in one partition, and that is so.
	Whole bool
}

// Settings is what every operator of one statement needs.
type Settings struct {
	Env *expr.Env
	// BatchRows is the most rows that an operator puts in a batch. Tests make it tiny.
	BatchRows int
}

func (s Settings) envOf(t *rdd.Task) *expr.Env {
	env := s.Env.ForPartition(t.Partition())
	env.Task = t
	return env
}

// Compile prepares expressions for one task.
func (s Settings) Compile(t *rdd.Task, exprs []expr.Expr, input Layout) (*expr.Program, error) {
	return expr.Compile(exprs, input.IDs(), s.envOf(t))
}

// CompilePredicate prepares a conjunction for one task.
func (s Settings) CompilePredicate(t *rdd.Task, conjuncts []expr.Expr, input Layout) (*expr.Predicate, error) {
	return expr.CompilePredicate(conjuncts, input.IDs(), s.envOf(t))
}

// Layout lists the columns of a batch, in order.
type Layout []*expr.Column

// IDs returns each column's ID.
func (l Layout) IDs() []expr.ColumnID {
	ids := make([]expr.ColumnID, len(l))
	for i, column := range l {
		ids[i] = column.ID
	}
	return ids
}

// Types returns each column's type.
func (l Layout) Types() []*vec.Type { return TypesOf(l) }

// Exprs returns a reference to each column.
func (l Layout) Exprs() []expr.Expr {
	exprs := make([]expr.Expr, len(l))
	for i, column := range l {
		exprs[i] = column
	}
	return exprs
}

// Index returns the position of a column, or -1.
func (l Layout) Index(id expr.ColumnID) int {
	return slices.IndexFunc(l, func(column *expr.Column) bool { return column.ID == id })
}

// Positions returns the Index of each of the given columns.
func (l Layout) Positions(columns Layout) []int {
	positions := make([]int, len(columns))
	for i, column := range columns {
		if positions[i] = i; i >= len(l) || l[i].ID != column.ID {
			positions[i] = l.Index(column.ID)
		}
	}
	return positions
}

// TypesOf returns the type of each expression.
func TypesOf[E expr.Expr](exprs []E) []*vec.Type {
	types := make([]*vec.Type, len(exprs))
	for i, e := range exprs {
		types[i] = e.Type()
	}
	return types
}

// Spell joins expressions for EXPLAIN.
func Spell[E expr.Expr](exprs []E, separator string) string {
	parts := make([]string, len(exprs))
	for i, e := range exprs {
		parts[i] = expr.String(e)
	}
	return strings.Join(parts, separator)
}

// SpellKeys says what an exchange or a hash table is on, if anything.
func SpellKeys[E expr.Expr](keys []E) string {
	if len(keys) == 0 {
		return ""
	}
	return "on [" + Spell(keys, ", ") + "]"
}

// Pick sets view to the columns of b at the given positions, and returns it.
func Pick(view, b *vec.Batch, positions []int) *vec.Batch {
	view.N, view.Columns = b.N, vec.Resize(view.Columns, len(positions))
	for i, position := range positions {
		view.Columns[i] = b.Columns[position]
	}
	return view
}

// Partition returns the input that reads one partition of a dataset.
func Partition(t *rdd.Task, data *Dataset, partition int) Input {
	return func(emit Emit) error { return data.Iterate(t, partition, emit) }
}

// All returns the input that reads every partition of a dataset in turn.
func All(t *rdd.Task, data *Dataset) Input {
	return func(emit Emit) error {
		for partition := range data.Partitions() {
			if err := data.Iterate(t, partition, emit); err != nil {
				return err
			}
		}
		return nil
	}
}

// Checked returns emit, preceded by a check for cancellation. Whatever can produce many batches
// from one, or from none, emits through it.
func Checked(t *rdd.Task, emit Emit) Emit {
	return func(b *vec.Batch) error {
		if err := t.Check(); err != nil {
			return err
		}
		return emit(b)
	}
}
