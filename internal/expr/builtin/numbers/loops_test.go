package numbers

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rddsql/rddsql/internal/expr"
	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/internal/vec/vectest"
)

// operand returns numbers of up to so many bits, many of them at or near a power of two.
func operand(r *rand.Rand, t *vec.Type, rows, width int) *vec.Vector {
	v, size, signed := vec.New(t), r.IntN(width), r.IntN(2) == 0
	for range rows {
		x := vectest.Pick(r, 1<<size-1, 1<<size>>1, r.Int64()>>(63-size))
		if signed && r.IntN(2) == 0 {
			x = ^x
		}
		v.AppendInt(x)
	}
	return v
}

func TestLoopsAgreeWithExactArithmetic(t *testing.T) {
	const rows = 9
	for _, op := range operators() {
		for typ, width := range map[*vec.Type]int{vec.Int16Type: 16, vec.Int32Type: 32, vec.Int64Type: 64, vec.DecimalOf(38, 0): 64} {
			if typ.Kind == vec.Decimal && op.divides {
				continue // it has no loop
			}
			r := rand.New(rand.NewPCG(1, 0))
			fast, exact, taken := *op, *op, 0
			fast.ints = func(out, a, b []int64, width int) bool {
				fits := op.ints(out, a, b, width)
				taken += vec.Bit(fits)
				return fits
			}
			exact.ints = func(_, _, _ []int64, _ int) bool { return false }
			for range 1000 {
				args := []*vec.Vector{operand(r, typ, rows, width), operand(r, typ, rows, width)}
				if got, want := resultsOf(&fast, width, args), resultsOf(&exact, width, args); !slices.Equal(got, want) {
					t.Fatalf("%s: %v %s %v is %v, want %v", typ, args[0].Ints, op.names, args[1].Ints, got, want)
				}
			}
			if taken < 100 {
				t.Errorf("%s of %s took its loop only %d times", op.names, typ, taken)
			}
		}
	}
}

// resultsOf spells each row's result, or the error.
func resultsOf(op *operator, width int, args []*vec.Vector) []string {
	out, kernel := new(vec.Vector), expr.Kernel(op.decimalKernel)
	if out.Reset(args[0].Type, args[0].N); out.Type.IsInteger() {
		kernel = op.intKernel(width)
	}
	if err := kernel(out, args); err != nil {
		return []string{err.Error()}
	}
	return vectest.Rows(&vec.Batch{N: out.N, Columns: []*vec.Vector{out}})
}
