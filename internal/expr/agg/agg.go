// Package agg holds the aggregate functions: their entries in the function table, and the
// accumulators that compute them for many groups at once.
package agg

import (
	"slices"

	"github.com/rddsql/rddsql/internal/expr"
	"github.com/rddsql/rddsql/internal/vec"
)

// Functions returns the table's entries.
func Functions() []*expr.Function {
	return slices.Concat(countFunctions(), sumFunctions(), averageFunctions(), extremeFunctions(),
		listFunctions(), percentileFunctions(), varianceFunctions(), regressionFunctions(), bitFunctions(),
		approximateFunctions(), pickFunctions(), collectFunctions(), hypotheticalFunctions())
}

// New returns the accumulator of a call. Unlike the function's own, it honours DISTINCT and, for
// any aggregate, spec.Order, whose keys it expects after the arguments.
func New(fn *expr.Function, spec expr.AggregateSpec, distinct bool) expr.Accumulator {
	if fn.Class == expr.OrderedSet || !distinct && len(spec.Order) == 0 {
		return fn.NewAccumulator(spec)
	}
	collected := newReplay(fn, spec, distinct)
	if distinct {
		return newDistinct(collected, len(spec.Args), spec.Env)
	}
	return collected
}

func types(args ...*vec.Type) []*vec.Type { return args }

func aggregate(name, doc string, args []*vec.Type, result *vec.Type, accumulator func(expr.AggregateSpec) expr.Accumulator) *expr.Function {
	return &expr.Function{
		Name: name, Doc: doc, Class: expr.Aggregate, Args: args, Result: result, CalledOnNull: true, NewAccumulator: accumulator,
	}
}

// present drops the rows where v is NULL. Most aggregates ignore those, and can then loop without
// a test. It owns the buffers of what it returns.
type present struct {
	rows, groups []uint32
	values       vec.Vector
}

func (p *present) filter(groups []uint32, v *vec.Vector) ([]uint32, *vec.Vector) {
	if v.Nulls == nil {
		return groups, v
	}
	rows, kept := vec.Resize(p.rows, len(groups)), 0
	for i, null := range v.Nulls[:len(groups)] {
		rows[kept] = uint32(i)
		kept += vec.Bit(!null)
	}
	p.rows, p.groups = rows[:kept], vec.Resize(p.groups, kept)
	vec.GatherSlice(p.groups, groups, p.rows)
	p.values.Gather(v, p.rows)
	p.values.Nulls = nil
	return p.groups, &p.values
}

// seen records which groups have had a value; the others' result is NULL.
type seen struct {
	groups []bool
	// Every group before firstMissing has had one.
	firstMissing int
}

func (s *seen) grow(count int) { s.groups = vec.Extend(s.groups, count) }

// mark costs nothing once every group has a value, which with few groups is nearly always. With
// many, those that lack one are the newest, so only the end of the array is touched.
func (s *seen) mark(groups []uint32) {
	if s.firstMissing == len(s.groups) {
		return
	}
	flags, known := s.groups, uint32(max(s.firstMissing-1, 0))
	for _, group := range groups {
		flags[max(group, known)] = true
	}
	for s.firstMissing < len(flags) && flags[s.firstMissing] {
		s.firstMissing++
	}
}

func (s *seen) setNulls(groups []uint32, out *vec.Vector) {
	if s.firstMissing == len(s.groups) {
		return
	}
	for i, group := range groups {
		if !s.groups[group] {
			out.SetNull(i)
		}
	}
}

// pair keeps the states of two accumulators as one.
type pair struct{ first, second expr.Accumulator }

func (p pair) Grow(count int) { p.first.Grow(count); p.second.Grow(count) }

func (p pair) Size() int64 { return p.first.Size() + p.second.Size() }

var pairType = vec.StructOf(vec.Field{Name: "first"}, vec.Field{Name: "second"})

func (p pair) State(groups []uint32, out *vec.Vector) {
	out.ResetStruct(pairType, len(groups))
	p.first.State(groups, out.Children[0])
	p.second.State(groups, out.Children[1])
	out.Type = vec.StructOf(vec.Field{Name: "first", Type: out.Children[0].Type}, vec.Field{Name: "second", Type: out.Children[1].Type})
}

func (p pair) Merge(groups []uint32, state *vec.Vector) error {
	if err := p.first.Merge(groups, state.Children[0]); err != nil {
		return err
	}
	return p.second.Merge(groups, state.Children[1])
}
