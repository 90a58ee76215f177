package agg

import (
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"

	"github.com/rddsql/rddsql/internal/expr"
	"github.com/rddsql/rddsql/internal/expr/decimal"
	"github.com/rddsql/rddsql/internal/vec"
)

// spread is one of the measures of spread.
type spread struct {
	names []string
	doc   string
	// lost is the degrees of freedom lost: 1 for a sample, 0 for a population.
	lost int64
	root bool
}

func varianceFunctions() (functions []*expr.Function) {
	for _, s := range []spread{
		{[]string{"var_samp", "variance"}, "The sample variance.", 1, false},
		{[]string{"var_pop"}, "The population variance.", 0, false},
		{[]string{"stddev_samp", "stddev"}, "The sample standard deviation.", 1, true},
		{[]string{"stddev_pop"}, "The population standard deviation.", 0, true},
	} {
		for _, t := range types(vec.Float64Type, vec.Float32Type, vec.Int16Type, vec.Int32Type, vec.Int64Type, expr.Numeric) {
			fn := aggregate(s.names[0], s.doc, types(t), vec.Float64Type, ofMoments(s.ofFloats))
			if fn.Aliases = s.names[1:]; !t.IsFloat() {
				fn.Result, fn.NewAccumulator = expr.Numeric, s.newExact
				fn.ResultOf = func(args []expr.Expr) (*vec.Type, error) {
					return decimal.QuotientType(decimal.TypeOf(args[0].Type())), nil
				}
			}
			functions = append(functions, onSparkBy(fn, s.names[0]+", or exactly from sums", s.onSpark))
		}
	}
	return functions
}

func (s spread) ofFloats(m *moments) (float64, bool) {
	variance := m.xx / (m.n - float64(s.lost))
	if s.root {
		variance = math.Sqrt(variance)
	}
	return variance, m.n > float64(s.lost)
}

// newExact computes (n Σx² − (Σx)²) / (n (n − lost)) in integers, and rounds once. Its numbers are
// reused from group to group, since allocating them would cost more than the arithmetic.
func (s spread) newExact(spec expr.AggregateSpec) expr.Accumulator {
	// Scaling gives twice the result, from which (x + 1) / 2 rounds.
	factor, shift := int64(2), spec.Result.Scale-2*spec.Args[0].Scale
	if s.root {
		factor, shift = 4, shift+spec.Result.Scale
	}
	up, down := decimal.BigPow10(max(shift, 0)), decimal.BigPow10(max(-shift, 0))
	up.Mul(up, big.NewInt(factor))
	var n, sum, squares, numerator, denominator, quotient, scratch big.Int
	var roots squareRoots
	one := big.NewInt(1)
	return newPlain((*powerSums).add, func(p *powerSums, out *vec.Vector) error {
		if p.n <= s.lost {
			out.AppendNull()
			return nil
		}
		sum.Sub(p.positive.into(&sum), p.negative.into(&scratch))
		squares.Mul(p.squares.into(&scratch), n.SetInt64(p.n))
		numerator.Mul(squares.Sub(&squares, scratch.Mul(&sum, &sum)), up)
		denominator.Mul(scratch.Mul(&n, sum.SetInt64(p.n-s.lost)), down)
		twice, _ := quotient.QuoRem(&numerator, &denominator, &scratch)
		if s.root {
			twice = roots.of(twice)
		}
		result, ok := decimal.OfBig(twice.Rsh(twice.Add(twice, one), 1))
		if !ok {
			return decimal.ErrOverflow
		}
		out.AppendWide(result)
		return nil
	})(spec)
}

// squareRoots holds the numbers that taking a root needs.
type squareRoots struct{ root, next, remainder big.Int }

// of is big.Int's Sqrt, but several times faster: Newton's method starts from just above the root
// of the nearest float, and so needs a step or two. The next call overwrites the result.
func (r *squareRoots) of(x *big.Int) *big.Int {
	const floatBits = 100 // whose root a float holds to within one
	root, next := &r.root, &r.next
	dropped, low := (max(x.BitLen()-floatBits, 0)+1)/2, max(x.BitLen()-64, 0)
	top := math.Ldexp(float64(next.Rsh(x, uint(low)).Uint64()), low-2*dropped)
	root.Lsh(root.SetUint64(uint64(math.Sqrt(top))+2), uint(dropped))
	for root.Sign() > 0 {
		next.QuoRem(x, root, &r.remainder)
		if next.Rsh(next.Add(next, root), 1).Cmp(root) >= 0 {
			break
		}
		root.Set(next)
	}
	return root
}

// powerSums holds the exact sums of decimals and of their squares.
type powerSums struct {
	n                           int64
	positive, negative, squares longSum
}

func (p *powerSums) add(args []*vec.Vector, i int) {
	x, sum := args[0].Wide(i), &p.positive
	if x.Hi < 0 {
		x, sum = x.Neg(), &p.negative
	}
	p.n++
	sum.add(0, x.Lo)
	p.squares.addProduct(0, x.Lo, x.Lo)
	if high := uint64(x.Hi); high != 0 {
		sum.add(1, high)
		p.squares.addProduct(1, 2*high, x.Lo)
		p.squares.addProduct(2, high, high)
	}
}

func (p *powerSums) Merge(other *powerSums) {
	p.n += other.n
	for word := range p.squares {
		p.positive.add(word, other.positive[word])
		p.negative.add(word, other.negative[word])
		p.squares.add(word, other.squares[word])
	}
}

// longSum is an unsigned integer, low word first, with room for 2^64 squares of 38 digits.
type longSum [5]uint64

func (s *longSum) add(word int, x uint64) {
	for ; x != 0; word++ {
		s[word], x = bits.Add64(s[word], x, 0)
	}
}

func (s *longSum) addProduct(word int, a, b uint64) {
	high, low := bits.Mul64(a, b)
	s.add(word, low)
	s.add(word+1, high)
}

func (s *longSum) into(x *big.Int) *big.Int {
	var digits [8 * len(s)]byte
	for word, value := range s {
		binary.BigEndian.PutUint64(digits[len(digits)-8*(word+1):], value)
	}
	return x.SetBytes(digits[:])
}
