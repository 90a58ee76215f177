package expr

import (
	"math"

	"github.com/rddsql/rddsql/internal/expr/compare"
	"github.com/rddsql/rddsql/internal/vec"
)

// filter returns those of its scope's rows, given in ascending order, for which a condition is
// true. It writes them to out, which has room for all and may be the same slice.
type filter func(out, rows []uint32) ([]uint32, error)

func (s *scope) compileFilter(e Expr) filter {
	if and, ok := e.(*And); ok {
		return s.conjunction(and.Terms)
	}
	if op, left, right, ok := AsComparison(e); ok && op < NotDistinct && left.Type().Layout() == vec.IntLayout && !s.env.Plain {
		if is[*Const](left) {
			op, left, right = op.Flip(), right, left
		}
		if isInput(left) && (isInput(right) || is[*Const](right)) {
			return s.integerFilter(op, left, right, e)
		}
	}
	return s.generalFilter(e)
}

func (s *scope) conjunction(terms []Expr) filter {
	filters := make([]filter, len(terms))
	for i, term := range terms {
		filters[i] = s.compileFilter(term)
	}
	return func(out, rows []uint32) (_ []uint32, err error) {
		if len(filters) == 0 || len(rows) == 0 {
			return append(out[:0], rows...), nil
		}
		for _, f := range filters {
			if rows, err = f(out, rows); err != nil || len(rows) == 0 {
				break
			}
		}
		return rows, err
	}
}

func (s *scope) generalFilter(e Expr) filter {
	condition := s.compileBranch(e)
	return func(out, rows []uint32) ([]uint32, error) {
		verdicts, err := condition.eval(rows)
		if err != nil {
			return nil, err
		}
		return compare.SelectTrue(out, rows, verdicts), nil
	}
}

// integerFilter compares columns where they lie, with no gathering and no vector of booleans.
func (s *scope) integerFilter(op CompareOp, left, right, whole Expr) filter {
	a := s.compile(left)
	constant, _ := right.(*Const)
	var b *slot
	if constant == nil {
		b = s.compile(right)
	}
	var general filter
	return func(out, rows []uint32) ([]uint32, error) {
		x, _ := a.get() // reading an input cannot fail
		var y *vec.Vector
		if constant == nil {
			y, _ = b.get()
		} else if y = constant.Value; y.IsNull(0) {
			return out[:0], nil
		}
		if x.Layout != vec.IntLayout || y.Layout != vec.IntLayout {
			if general == nil {
				general = s.generalFilter(whole)
			}
			return general(out, rows)
		}
		if constant != nil {
			rows = selectAgainst(op, out, rows, x.Ints[:s.n], y.Ints[0])
		} else if rows = selectPairs(op, out, rows, x.Ints[:s.n], y.Ints[:s.n]); y.Nulls != nil {
			rows = compare.SelectPresent(out, rows, y.Nulls)
		}
		if x.Nulls != nil {
			rows = compare.SelectPresent(out, rows, x.Nulls)
		}
		return rows, nil
	}
}

func selectAgainst(op CompareOp, out, rows []uint32, values []int64, c int64) []uint32 {
	if op == Lt && c == math.MinInt64 || op == Gt && c == math.MaxInt64 {
		return out[:0]
	}
	bounds := [...][2]int64{
		Eq: {c, c}, Ne: {c + 1, c - 1},
		Lt: {math.MinInt64, c - 1}, Le: {math.MinInt64, c}, Gt: {c + 1, math.MaxInt64}, Ge: {c, math.MaxInt64},
	}[op]
	return compare.SelectRange(out, rows, values, bounds[0], bounds[1])
}

func selectPairs(op CompareOp, out, rows []uint32, a, b []int64) []uint32 {
	switch op {
	case Lt, Ge:
		return compare.SelectLess(out, rows, a, b, op == Ge)
	case Gt, Le:
		return compare.SelectLess(out, rows, b, a, op == Le)
	default:
		return compare.SelectEqual(out, rows, a, b, op == Ne)
	}
}
