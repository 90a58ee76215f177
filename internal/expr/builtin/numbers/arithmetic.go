// Package numbers holds the arithmetic operators and the mathematical functions.
package numbers

import (
	"math"
	"slices"

	"github.com/rddsql/rddsql/internal/expr"
	"github.com/rddsql/rddsql/internal/expr/builtin/define"
	"github.com/rddsql/rddsql/internal/expr/cast"
	"github.com/rddsql/rddsql/internal/expr/decimal"
	"github.com/rddsql/rddsql/internal/sqlerr"
	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/internal/vec/simd"
)

// ErrDivisionByZero is the error of every division.
var ErrDivisionByZero = sqlerr.New(sqlerr.DivisionByZero, "division by zero")

// Functions returns the family's entries.
func Functions() []*expr.Function {
	return slices.Concat(arithmetic(), integerFunctions[int16](), integerFunctions[int32](), integerFunctions[int64](),
		moreIntegerFunctions(), floatFunctions(), trigonometry(), decimalFunctions(), transcendental(), random())
}

// operator is one of the five arithmetic operators, for every numeric type.
type operator struct {
	names, doc string
	ints       intLoop
	floats     func(out, a, b []float64)
	// exact works on one row. For decimals, shift is the power of ten by which to scale its result.
	exact    func(a, b vec.Int128, shift int) (vec.Int128, bool)
	resultOf func(a, b *vec.Type) *vec.Type
	// aligned says that decimal operands are first brought to the result's scale.
	aligned, divides bool
}

func operators() []*operator {
	add := func(a, b vec.Int128, _ int) (vec.Int128, bool) { return decimal.Add(a, b) }
	subtract := func(a, b vec.Int128, _ int) (vec.Int128, bool) { return decimal.Add(a, b.Neg()) }
	modulo := func(a, b vec.Int128, _ int) (vec.Int128, bool) { _, rest := decimal.QuoRem(a, b); return rest, true }
	quotientType := func(a, _ *vec.Type) *vec.Type { return decimal.QuotientType(a) }
	return []*operator{
		{names: "+", doc: "Adds.", ints: addInts, floats: addFloats, exact: add, resultOf: decimal.AddType, aligned: true},
		{names: "-", doc: "Subtracts, or negates.", ints: subtractInts, floats: subtractFloats, exact: subtract, resultOf: decimal.AddType, aligned: true},
		{names: "*", doc: "Multiplies.", ints: multiplyInts, floats: multiplyFloats, exact: decimal.MulRescale, resultOf: decimal.MulType},
		{
			names: "/", doc: "Divides. The quotient of integers is rounded towards zero.",
			ints: divideInts, floats: divideFloats, exact: decimal.Div, resultOf: quotientType, divides: true,
		},
		{
			names: "% mod", doc: "The remainder of division, with the dividend's sign.",
			ints: moduloInts, exact: modulo, resultOf: decimal.AddType, aligned: true, divides: true,
		},
	}
}

func arithmetic() (entries []*expr.Function) {
	for _, op := range operators() {
		entries = append(entries, op.decimalEntry())
		for k, t := range []*vec.Type{vec.Int16Type, vec.Int32Type, vec.Int64Type} {
			entries = append(entries, op.entry(op.intKernel(16<<k), t, t, t))
		}
		if single, double := vec.Float32Type, vec.Float64Type; op.floats != nil {
			entries = append(entries, op.entry(op.floatKernel, single, single, single), op.entry(op.floatKernel, double, double, double),
				op.entry(op.floatKernel, double, single, double), op.entry(op.floatKernel, double, double, single))
		}
	}
	return entries
}

func (op *operator) isQuotient() bool { return op.divides && !op.aligned }

func (op *operator) entry(kernel expr.Kernel, result, a, b *vec.Type) *expr.Function {
	f := define.Entry(op.names, op.doc, result, a, b)
	f.Kernel, f.Spark = kernel, op.onSpark(result)
	if op.divides && result.IsInteger() {
		f.SafeWith = func(args []expr.Expr) bool {
			divisor, ok := args[1].(*expr.Const)
			return ok && divisor.Value.Ints[0] > 0
		}
	}
	return f
}

func (op *operator) intKernel(width int) expr.Kernel {
	return func(out *vec.Vector, args []*vec.Vector) error {
		a, b := args[0].Ints, args[1].Ints
		if op.ints(out.Ints, a, b, width) {
			return nil
		}
		for i := range out.Ints {
			if out.IsNull(i) {
				continue
			}
			if op.divides && b[i] == 0 {
				return ErrDivisionByZero
			}
			x, y := vec.Int128Of(a[i]), vec.Int128Of(b[i])
			if op.isQuotient() {
				x, _ = decimal.QuoRem(x, y)
			} else {
				x, _ = op.exact(x, y, 0)
			}
			if out.Ints[i] = int64(x.Lo); !x.FitsInt64() || bitsOf(simd.Magnitude(out.Ints[i])) >= width {
				return cast.OutOfRange(out.Type)
			}
		}
		return nil
	}
}

func (op *operator) floatKernel(out *vec.Vector, args []*vec.Vector) error {
	a, b := args[0].Floats, args[1].Floats
	op.floats(out.Floats, a, b)
	if out.Type.Kind == vec.Float32 {
		for i, x := range out.Floats {
			out.Floats[i] = float64(float32(x))
		}
	}
	for i, x := range out.Floats {
		if size := math.Abs(x); size <= math.MaxFloat64 && (op.aligned || size > 0) || out.IsNull(i) {
			continue
		}
		switch finite := !math.IsInf(a[i], 0) && !math.IsInf(b[i], 0); {
		case op.divides && b[i] == 0 && !math.IsNaN(a[i]):
			return ErrDivisionByZero
		case finite && math.IsInf(x, 0):
			return cast.ErrFloatOverflow
		case finite && x == 0 && a[i] != 0 && b[i] != 0:
			return cast.ErrFloatUnderflow
		}
	}
	return nil
}

func (op *operator) decimalEntry() *expr.Function {
	f := op.entry(op.decimalKernel, expr.Numeric, expr.Numeric, expr.Numeric)
	f.SafeWith = op.decimalsFit
	f.Expand = func(args []expr.Expr) (_ expr.Expr, err error) {
		result := op.resultOf(args[0].Type(), args[1].Type())
		if dividend, ok := args[0].(*expr.Const); ok && op.isQuotient() {
			whole := decimal.Digits(dividend.Value.Wide(0)) - dividend.Type().Scale
			result.Scale = max(min(result.Scale, vec.MaxPrecision-whole), dividend.Type().Scale)
		}
		for i, arg := range args {
			if t := arg.Type(); op.aligned && t.Scale != result.Scale {
				if args[i], err = expr.Coerce(arg, decimal.Computed(decimal.Whole(t), result.Scale, false), expr.Implicit); err != nil {
					return nil, err
				}
			}
		}
		return &expr.Call{Func: f, Args: args, T: result}, nil
	}
	return f
}

// decimalsFit reports whether the operands' types leave no room for an error.
func (op *operator) decimalsFit(args []expr.Expr) bool {
	a, b := args[0].Type(), args[1].Type()
	whole := decimal.Whole(a) + decimal.Whole(b)
	switch {
	case op.divides:
		divisor, ok := args[1].(*expr.Const)
		if !ok || divisor.Value.Wide(0).Abs().Compare(decimal.Pow10(b.Scale)) < 0 {
			return false
		}
		whole = decimal.Whole(a)
	case op.aligned:
		whole = max(decimal.Whole(a), decimal.Whole(b)) + 1
	}
	return whole+op.resultOf(a, b).Scale <= vec.MaxPrecision
}

// decimalKernel stays in 64 bits while the values allow, whatever their type's precision.
func (op *operator) decimalKernel(out *vec.Vector, args []*vec.Vector) error {
	a, b := args[0], args[1]
	shift := 0
	switch {
	case op.aligned:
	case op.divides:
		shift = out.Type.Scale - a.Type.Scale + b.Type.Scale
	default:
		shift = out.Type.Scale - a.Type.Scale - b.Type.Scale
	}
	narrow := a.Layout == vec.IntLayout && b.Layout == vec.IntLayout
	if narrow && shift == 0 && !op.divides && op.ints(out.Ints, a.Ints, b.Ints, 64) {
		return nil
	}
	for i := range out.N {
		if out.IsNull(i) {
			continue
		}
		divisor := b.Wide(i)
		if op.divides && divisor == (vec.Int128{}) {
			return ErrDivisionByZero
		}
		x, ok := op.exact(a.Wide(i), divisor, shift)
		if !ok {
			return decimal.ErrOverflow
		}
		out.SetWide(i, x)
	}
	return nil
}
