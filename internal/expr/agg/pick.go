package agg

import (
	"slices"

	"github.com/rddsql/rddsql/internal/expr"
	"github.com/rddsql/rddsql/internal/vec"
)

func pickFunctions() []*expr.Function {
	pick := func(name, doc string, args []*vec.Type, prefer preference, needed ...int) *expr.Function {
		return aggregate(name, doc, args, expr.AnyElement, func(spec expr.AggregateSpec) expr.Accumulator {
			fields := []vec.Field{{Name: "key", Type: spec.Args[len(args)-1]}, {Name: "value", Type: spec.Args[0]}}
			return &picked{chosen: newChosen(vec.StructOf(fields...), prefer), needed: needed}
		})
	}
	value, keyed := types(expr.AnyElement), types(expr.AnyElement, expr.Any)
	return []*expr.Function{
		onSparkBy(pick("arg_min", "Of pairs (value, key) without a NULL, the value with the least key.", keyed, least, 0, 1),
			"min_by", pickOnSpark("min", "$1 IS NULL")),
		onSparkBy(pick("arg_max", "Of pairs (value, key) without a NULL, the value with the greatest key.", keyed, greatest, 0, 1),
			"max_by", pickOnSpark("max", "$1 IS NULL")),
		onSparkBy(pick("min_by", "Of pairs (value, key), the value, NULL or not, with the least key.", keyed, least, 1),
			"min_by", pickOnSpark("min", "false")),
		onSparkBy(pick("max_by", "Of pairs (value, key), the value, NULL or not, with the greatest key.", keyed, greatest, 1),
			"max_by", pickOnSpark("max", "false")),
		onSparkBy(pick("first", "The first value, NULL or not.", value, earliest), "first", endOnSpark("first", 1)),
		onSparkBy(pick("last", "The last value, NULL or not.", value, latest), "last", endOnSpark("last", -1)),
	}
}

// picked chooses among structs (key, value), so that equal keys are settled by the value and not
// by the order of arrival.
type picked struct {
	*chosen
	// needed lists the arguments in which a NULL makes a row not count.
	needed  []int
	skipped []bool
	pairs   vec.Vector
}

func (p *picked) Update(groups []uint32, args []*vec.Vector) error {
	p.skipped = vec.Resize(p.skipped, len(groups))
	for i := range groups {
		p.skipped[i] = slices.ContainsFunc(p.needed, func(k int) bool { return args[k].IsNull(i) })
	}
	return p.Merge(groups, &vec.Vector{
		Type: p.values.Type, Layout: vec.StructLayout, N: len(groups), Nulls: p.skipped,
		Children: []*vec.Vector{args[len(args)-1], args[0]},
	})
}

func (p *picked) Final(groups []uint32, out *vec.Vector) error {
	p.State(groups, &p.pairs)
	out.Gather(p.pairs.Children[1], vec.AllRows(len(groups)))
	return nil
}

func collectFunctions() []*expr.Function {
	collect := func(name, doc string, distinct bool) *expr.Function {
		return aggregate(name, doc, types(expr.AnyElement), expr.AnyArray, func(spec expr.AggregateSpec) expr.Accumulator {
			collected := newCollector(spec.Args, withoutNulls(spec.Result))
			if distinct {
				return newDistinct(collected, 1, spec.Env)
			}
			return collected
		})
	}
	return []*expr.Function{
		onSpark(collect("collect_list", "The values that are not NULL, as an array that may be empty.", false), "array_compact({list $1})"),
		onSpark(collect("collect_set", "The distinct values that are not NULL, as an array that may be empty.", true),
			"array_distinct(array_compact({list $1}))"),
	}
}

func withoutNulls(result *vec.Type) Finisher {
	return func(spans []vec.Span, columns []*vec.Vector, out *vec.Vector) error {
		out.Reset(result, 0)
		for _, span := range spans {
			start := out.Children[0].N
			for row := int(span.Start); row < int(span.End()); row++ {
				if !columns[0].IsNull(row) {
					out.Children[0].AppendRow(columns[0], row)
				}
			}
			out.AppendList(start)
		}
		return nil
	}
}
