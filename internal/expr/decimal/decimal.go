// Package decimal is exact arithmetic on scaled 128-bit integers, and the rules for the precision
// and scale of its results. Rounding is always half away from zero.
package decimal

import (
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
	"strconv"

	"github.com/rddsql/rddsql/internal/sqlerr"
	"github.com/rddsql/rddsql/internal/vec"
)

// ErrOverflow is for a result of more than 38 digits.
var ErrOverflow = sqlerr.New(sqlerr.NumericValueOutOfRange, "value overflows numeric format").
	WithDetail("A numeric holds 38 digits, counting those after the point.")

var powers = func() (p [vec.MaxPrecision + 1]vec.Int128) {
	p[0].Lo = 1
	for i := 1; i < len(p); i++ {
		hi, lo := bits.Mul64(p[i-1].Lo, 10)
		p[i] = vec.Int128{Lo: lo, Hi: p[i-1].Hi*10 + int64(hi)}
	}
	return p
}()

// Pow10 returns 10^n, for n up to 38.
func Pow10(n int) vec.Int128 { return powers[n] }

// Fits reports whether x has at most precision digits.
func Fits(x vec.Int128, precision int) bool {
	x = x.Abs()
	return x.Hi >= 0 && x.Compare(powers[precision]) < 0
}

// Digits returns how many digits x has; zero has one.
func Digits(x vec.Int128) int {
	n := 1
	for n < vec.MaxPrecision && !Fits(x, n) {
		n++
	}
	return n
}

// Add returns a+b, and whether it has at most 38 digits.
func Add(a, b vec.Int128) (vec.Int128, bool) {
	sum := a.Add(b)
	return sum, (a.Hi^sum.Hi)&(b.Hi^sum.Hi) >= 0 && Fits(sum, vec.MaxPrecision)
}

// Mul returns a*b, and whether it has at most 38 digits.
func Mul(a, b vec.Int128) (vec.Int128, bool) {
	if a.FitsInt64() && b.FitsInt64() {
		return vec.Mul64(int64(a.Lo), int64(b.Lo)), true // 2^126 is less than 10^38
	}
	x, y := a.Abs(), b.Abs()
	if y.Hi != 0 {
		x, y = y, x
	}
	carry, lo := bits.Mul64(x.Lo, y.Lo)
	top, middle := bits.Mul64(uint64(x.Hi), y.Lo)
	hi, over := bits.Add64(middle, carry, 0)
	product := vec.Int128{Lo: lo, Hi: int64(hi)}
	ok := y.Hi == 0 && top|over == 0 && product.Hi >= 0 && Fits(product, vec.MaxPrecision)
	return withSign(product, a.Hi^b.Hi < 0), ok
}

func withSign(x vec.Int128, negative bool) vec.Int128 {
	if negative {
		return x.Neg()
	}
	return x
}

// QuoRem returns a/b rounded towards zero, and what remains. b must not be zero.
func QuoRem(a, b vec.Int128) (quotient, remainder vec.Int128) {
	x, y := a.Abs(), b.Abs()
	if y.Hi == 0 {
		hi, carry := uint64(0), uint64(x.Hi)
		if carry >= y.Lo {
			hi, carry = carry/y.Lo, carry%y.Lo
		}
		quotient.Hi = int64(hi)
		quotient.Lo, remainder.Lo = bits.Div64(carry, x.Lo, y.Lo)
	} else {
		// Dividing the leading words gives the quotient or one more.
		shift := uint(bits.LeadingZeros64(uint64(y.Hi)))
		leading := uint64(y.Hi)<<shift | y.Lo>>(64-shift)
		estimate, _ := bits.Div64(uint64(x.Hi)>>1, uint64(x.Hi)<<63|x.Lo>>1, leading)
		quotient.Lo = max(estimate>>(63-shift), 1) - 1
		hi, lo := bits.Mul64(quotient.Lo, y.Lo)
		remainder = x.Sub(vec.Int128{Lo: lo, Hi: int64(hi + quotient.Lo*uint64(y.Hi))})
		if rest := remainder.Sub(y); rest.Hi >= 0 {
			quotient.Lo, remainder = quotient.Lo+1, rest
		}
	}
	return withSign(quotient, a.Hi^b.Hi < 0), withSign(remainder, a.Hi < 0)
}

// Div returns a*10^shift/b, rounded, and whether it has at most 38 digits. b must not be zero.
// The average of n values is Div(sum, n, result scale - input scale).
func Div(a, b vec.Int128, shift int) (vec.Int128, bool) {
	x, y, ok := a, b, true
	if shift > 0 {
		x, ok = Rescale(a, shift)
	} else if shift < 0 {
		y, ok = Rescale(b, -shift)
	}
	if !ok {
		return DivBig(Big(a), Big(b), shift)
	}
	quotient, remainder := QuoRem(x, y)
	if remainder = remainder.Abs(); remainder.Compare(y.Abs().Sub(remainder)) >= 0 {
		quotient = quotient.Add(withSign(powers[0], a.Hi^b.Hi < 0))
	}
	return quotient, true
}

// Rescale returns x*10^shift, rounded, and whether it has at most 38 digits.
func Rescale(x vec.Int128, shift int) (vec.Int128, bool) {
	switch {
	case shift == 0:
		return x, true
	case shift > vec.MaxPrecision:
		return vec.Int128{}, x == vec.Int128{}
	case shift > 0:
		return Mul(x, powers[shift])
	case -shift > vec.MaxPrecision:
		return vec.Int128{}, true
	}
	return Div(x, powers[-shift], 0)
}

// MulRescale returns a*b*10^shift for a shift that is not positive, rounded once.
func MulRescale(a, b vec.Int128, shift int) (vec.Int128, bool) {
	if product, ok := Mul(a, b); ok || shift == 0 {
		product, _ = Rescale(product, shift)
		return product, ok
	}
	return DivBig(new(big.Int).Mul(Big(a), Big(b)), big.NewInt(1), shift)
}

// Big converts x, for the rare results whose intermediate values pass 128 bits.
func Big(x vec.Int128) *big.Int {
	z := big.NewInt(x.Hi)
	return z.Lsh(z, 64).Add(z, new(big.Int).SetUint64(x.Lo))
}

// OfBig converts back, and reports whether x has at most 38 digits.
func OfBig(x *big.Int) (vec.Int128, bool) {
	if x.BitLen() > 127 {
		return vec.Int128{}, false
	}
	var digits [16]byte
	x.FillBytes(digits[:])
	magnitude := vec.Int128{Lo: binary.BigEndian.Uint64(digits[8:]), Hi: int64(binary.BigEndian.Uint64(digits[:8]))}
	return withSign(magnitude, x.Sign() < 0), Fits(magnitude, vec.MaxPrecision)
}

// BigPow10 returns 10^n.
func BigPow10(n int) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }

// DivBig is Div for operands of any size.
func DivBig(a, b *big.Int, shift int) (vec.Int128, bool) {
	x, y := new(big.Int).Abs(a), new(big.Int).Abs(b)
	x.Mul(x, BigPow10(max(shift, 0)))
	y.Mul(y, BigPow10(max(-shift, 0)))
	x.Add(x.Lsh(x, 1), y).Quo(x, y.Lsh(y, 1))
	if a.Sign()*b.Sign() < 0 {
		x.Neg(x)
	}
	return OfBig(x)
}

// Float returns the float nearest to x/10^scale.
func Float(x vec.Int128, scale int) float64 {
	const exactInt, exactPower = 1 << 53, 22
	if n := int64(x.Lo); x.FitsInt64() && -exactInt <= n && n <= exactInt && scale <= exactPower {
		return float64(n) / math.Pow10(scale)
	}
	var buffer [48]byte
	f, _ := strconv.ParseFloat(string(Append(buffer[:0], x, scale)), 64) // digits always parse
	return f
}

// Append appends x/10^scale with all scale digits after the point.
func Append(dst []byte, x vec.Int128, scale int) []byte {
	const chunk = 18
	var digits [vec.MaxPrecision + 2]byte
	at := len(digits)
	rest := x.Abs()
	for rest.Hi != 0 {
		var low vec.Int128
		rest, low = QuoRem(rest, powers[chunk])
		for range chunk {
			at--
			digits[at], low.Lo = byte('0'+low.Lo%10), low.Lo/10
		}
	}
	for n := rest.Lo; n > 0 || len(digits)-at <= scale; n /= 10 {
		at--
		digits[at] = byte('0' + n%10)
	}
	if x.Hi < 0 {
		dst = append(dst, '-')
	}
	point := len(digits) - scale
	dst = append(dst, digits[at:point]...)
	if scale == 0 {
		return dst
	}
	return append(append(dst, '.'), digits[point:]...)
}

// Trim drops trailing zeros after the point, returning the value and its new scale.
func Trim(x vec.Int128, scale int) (vec.Int128, int) {
	for ; scale > 0; scale-- {
		quotient, remainder := QuoRem(x, powers[1])
		if remainder.Lo != 0 {
			break
		}
		x = quotient
	}
	return x, scale
}
