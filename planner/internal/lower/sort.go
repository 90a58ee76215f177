package lower

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rddsql/rddsql/internal/exec"
	"github.com/rddsql/rddsql/internal/exec/sorting"
	"github.com/rddsql/rddsql/internal/expr"
	"github.com/rddsql/rddsql/internal/vec/order"
	"github.com/rddsql/rddsql/planner/internal/logical"
)

// rowsPerSort keeps a sorting task's rows near the processor's cache. Fewer are not worth sharing out.
const rowsPerSort = 1 << 16

func (l *lowerer) sort(n *logical.Sort, need demand) (exec.Stream, error) {
	input := l.newInputs(need.of(n.Columns()))
	keys := input.keys(n.Keys)
	in, err := input.lower(n.Input, need.filters)
	if err != nil || len(keys) == 0 {
		return in, err
	}
	in.Data = sorting.Sort(in.Data, keys, l.sortTasks(n.Input)).Describe(func() string { return "by " + spellKeys(n.Keys) })
	return in, nil
}

func (l *lowerer) topN(limit *logical.Limit, n *logical.Sort, need demand) (exec.Stream, error) {
	input := l.newInputs(need.of(n.Columns()))
	keys := input.keys(n.Keys)
	picked := sorting.Limit{Offset: limit.Offset, Count: limit.Count, WithTies: limit.WithTies}
	var filters []exec.KeyFilter
	if len(keys) > 0 && len(input.values) > 1 && !l.Env.Plain {
		if column, ok := input.values[keys[0].Column].(*expr.Column); ok {
			picked.Threshold = &exec.Threshold{Key: keys[0]}
			filters = append(filters, exec.KeyFilter{Column: column, Threshold: picked.Threshold})
		}
	}
	in, err := input.lower(n.Input, filters)
	if err != nil {
		return in, err
	}
	in.Data = sorting.TopN(in.Data, keys, picked).Describe(func() string {
		return fmt.Sprintf("%v by %s", picked, spellKeys(n.Keys))
	})
	return in, nil
}

func (l *lowerer) sortTasks(input logical.Node) int {
	if l.Partitions > 0 {
		return l.Partitions
	}
	if rows := l.estimates.Rows(input); rows > rowsPerSort {
		return l.partitionsFor(rows, rowsPerSort)
	}
	return 1
}

// inputs collects the columns that an operator reads by position, and computes each once.
type inputs struct {
	lowerer *lowerer
	values  []expr.Expr
	columns exec.Layout
}

func (l *lowerer) newInputs(carried exec.Layout) *inputs {
	return &inputs{lowerer: l, values: carried.Exprs(), columns: carried}
}

func (in *inputs) position(e expr.Expr) int {
	at := slices.IndexFunc(in.values, func(value expr.Expr) bool { return expr.Equal(value, e) })
	if at >= 0 && !expr.IsVolatile(e) {
		return at
	}
	column, ok := e.(*expr.Column)
	if !ok {
		column = in.lowerer.maker.New(expr.Label(e), e.Type())
	}
	in.values, in.columns = append(in.values, e), append(in.columns, column)
	return len(in.values) - 1
}

func (in *inputs) positions(exprs []expr.Expr) []int {
	positions := make([]int, len(exprs))
	for i, e := range exprs {
		positions[i] = in.position(e)
	}
	return positions
}

func (in *inputs) keys(terms []logical.SortKey) []order.Key {
	keys := make([]order.Key, len(terms))
	for i, term := range terms {
		keys[i] = order.Key{Column: in.position(expr.Ordered(term.Expr)), Descending: term.Descending, NullsFirst: term.NullsFirst}
	}
	return keys
}

func (in *inputs) lower(n logical.Node, filters []exec.KeyFilter) (exec.Stream, error) {
	l := in.lowerer
	below, err := l.lower(n, demand{columns: logical.ColumnsOf(in.values...), filters: filters, tasks: l.balancedTasks()})
	if err != nil {
		return below, err
	}
	return exec.Project(l.Settings, below, in.values, in.columns), nil
}

func spellKeys(keys []logical.SortKey) string {
	terms := make([]string, len(keys))
	for i, key := range keys {
		terms[i] = expr.String(key.Expr)
		if key.Descending {
			terms[i] += " DESC"
		}
		switch {
		case key.NullsFirst == key.Descending:
		case key.NullsFirst:
			terms[i] += " NULLS FIRST"
		default:
			terms[i] += " NULLS LAST"
		}
	}
	return strings.Join(terms, ", ")
}
