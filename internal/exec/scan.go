package exec

import (
	"strings"

	"github.com/rddsql/rddsql/internal/expr"
	"github.com/rddsql/rddsql/internal/format"
	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/internal/vec/segment"
	"github.com/rddsql/rddsql/rdd"
)

// Selection says which rows and columns of some input to keep.
type Selection struct {
	Settings
	// Columns are those of the input, and Output those of them that are returned.
	Columns, Output Layout
	// Conjuncts must all be true. One that can fail sees only the rows that passed those before it.
	Conjuncts []expr.Expr
	// KeyFilters may drop more rows, which a later join would drop anyway.
	KeyFilters []KeyFilter
	// Drained says that the consumer reads every row, and is in no hurry for the first.
	Drained bool
}

// ScanSpec is what a query wants of a table.
type ScanSpec struct {
	Selection
	// Ordinals[i] is the position in the table of Columns[i], whose type may omit struct fields.
	Ordinals []int
	// Tasks, if not zero, is the most partitions wanted. An operator that keeps state for each
	// partition does less work on a few large ones.
	Tasks int
}

// ScanSegments reads a cached or managed table. It filters on the compressed columns, and
// decodes the others only for the rows that pass.
func ScanSegments(segments *rdd.RDD[*segment.Segment], spec ScanSpec) *Dataset {
	return rdd.MapPartitions(coalesce(segments, spec.Tasks), "Scan",
		func(t *rdd.Task, input rdd.Input[*segment.Segment], emit Emit) error {
			return scanStored(t, &spec, emit, input)
		}, spec.dependencies()...).Describe(spec.describe)
}

func scanStored(t *rdd.Task, spec *ScanSpec, emit Emit, input rdd.Input[*segment.Segment], within ...*rangeTest) error {
	return spec.packed(func(emit Emit) error {
		selector, err := newSelector(t, spec.Selection, emit, within...)
		if err != nil {
			return err
		}
		stored := &storedChunk{spec: spec}
		return input(func(s *segment.Segment) error {
			for k := range s.Chunks() {
				stored.Chunk = s.Chunk(k)
				if err := selector.push(stored); err != nil {
					return err
				}
			}
			return nil
		})
	})(emit)
}

// packed fills up the batches that a selective scan leaves nearly empty.
func (s *Selection) packed(selected Input) Input {
	if !s.Drained || s.Env.Plain || len(s.Conjuncts)+len(s.KeyFilters) == 0 {
		return selected
	}
	return pack(selected, s.BatchRows)
}

// ScanBatches finishes the scan of a dataset whose batches hold spec.Columns, deferred or not.
func ScanBatches(batches *Dataset, spec ScanSpec) *Dataset {
	return selectBatches(coalesce(batches, spec.Tasks), "Scan", spec.Selection)
}

// Filter applies a selection whose Columns are those of data.
func Filter(data *Dataset, selection Selection) Stream {
	return Stream{Data: selectBatches(data, "Filter", selection), Columns: selection.Output}
}

func selectBatches(data *Dataset, name string, selection Selection) *Dataset {
	return rdd.MapPartitions(data, name, func(t *rdd.Task, input Input, emit Emit) error {
		return selection.packed(func(emit Emit) error {
			selector, err := newSelector(t, selection, emit)
			if err != nil {
				return err
			}
			decoded := &decodedChunk{}
			return input(func(b *vec.Batch) error {
				decoded.batch = b
				return selector.push(decoded)
			})
		})(emit)
	}, selection.dependencies()...).Describe(selection.describe)
}

func coalesce[T any](data *rdd.RDD[T], tasks int) *rdd.RDD[T] {
	if data.Partitions() == 0 || tasks > 0 && data.Partitions() > tasks {
		return rdd.Coalesce(data, max(tasks, 1))
	}
	return data
}

// Bounds returns the conjuncts by which a file format can skip parts of a file. The columns'
// names in the table are given by ordinal.
func (s ScanSpec) Bounds(name func(ordinal int) string) []format.Bound {
	ops := map[expr.CompareOp]format.Op{
		expr.Eq: format.Equal, expr.Lt: format.Less, expr.Le: format.LessOrEqual,
		expr.Gt: format.Greater, expr.Ge: format.GreaterOrEqual,
	}
	var bounds []format.Bound
	for _, conjunct := range s.Conjuncts {
		if column, op, value, ok := asBound(conjunct); ok {
			ordinal := s.Ordinals[s.Columns.Index(column.ID)]
			bounds = append(bounds, format.Bound{Column: name(ordinal), Op: ops[op], Value: value})
		} else if in, ok := conjunct.(*expr.In); ok {
			if column, ok := in.Arg.(*expr.Column); ok {
				ordinal := s.Ordinals[s.Columns.Index(column.ID)]
				bounds = append(bounds, format.Bound{Column: name(ordinal), Op: format.OneOf, Value: in.Values})
			}
		}
	}
	return bounds
}

// asBound recognises a column compared by =, <, <=, > or >= with a constant other than NULL.
func asBound(e expr.Expr) (column *expr.Column, op expr.CompareOp, value *vec.Vector, ok bool) {
	op, left, right, ok := expr.AsComparison(e)
	if !ok || op == expr.Ne || op == expr.Distinct || op == expr.NotDistinct {
		return nil, 0, nil, false
	}
	if _, flipped := left.(*expr.Const); flipped {
		op, left, right = op.Flip(), right, left
	}
	column, isColumn := left.(*expr.Column)
	constant, isConstant := right.(*expr.Const)
	if !isColumn || !isConstant || constant.Value.IsNull(0) {
		return nil, 0, nil, false
	}
	return column, op, constant.Value, true
}

func (s Selection) dependencies() []rdd.Dependency {
	var dependencies []rdd.Dependency
	for _, filter := range s.KeyFilters {
		if filter.Source != nil {
			dependencies = append(dependencies, filter.Source)
		}
	}
	return dependencies
}

func (s Selection) describe() string {
	var conditions []string
	if len(s.Conjuncts) > 0 {
		conditions = append(conditions, Spell(s.Conjuncts, " AND "))
	}
	for _, filter := range s.KeyFilters {
		conditions = append(conditions, filter.String())
	}
	text := "[" + Spell(s.Output, ", ") + "]"
	if len(conditions) > 0 {
		text += " where " + strings.Join(conditions, " AND ")
	}
	return text
}
