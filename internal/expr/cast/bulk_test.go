package cast

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/rddsql/rddsql/internal/expr/calendar"
	"github.com/rddsql/rddsql/internal/expr/decimal"
	"github.com/rddsql/rddsql/internal/expr/textform"
	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/internal/vec/vectest"
)

// edgeValue returns one row, at or near a limit of some type.
func edgeValue(r *rand.Rand, t *vec.Type) *vec.Vector {
	if t.IsText() {
		return vec.TextOf(t, vectest.Pick(r, "0", " -7 ", "+32768", "2147483647", "9223372036854775808", "1.5", "", "2024-02-29", "2023-02-29",
			"0001-01-01 BC", "2020-03-08 02:30", "1969-12-31T23:59:59.9999995+01:00", "infinity", "epoch"))
	}
	x := vectest.Pick(r, 0, 1<<15, 1<<31, 1<<53, math.MaxInt64, r.Int64()>>r.IntN(63), int64(decimal.Pow10(r.IntN(19)).Lo),
		calendar.MinDate, calendar.MaxDate, calendar.MaxTimestamp/calendar.Day, calendar.Day)
	x = x*vectest.Pick[int64](r, 1, -1) + r.Int64N(3) - 1
	least, greatest := IntRange(t)
	switch {
	case t.Kind == vec.Decimal && t.Precision <= vec.NarrowPrecision:
		greatest = int64(decimal.Pow10(t.Precision).Lo) - 1
		least = -greatest
	case t.Kind == vec.Date:
		least, greatest = calendar.MinDate, calendar.MaxDate
	case t.Kind == vec.Timestamp:
		least, greatest = calendar.MinDate*calendar.Day, calendar.MaxTimestamp-1
	}
	v := vec.IntOf(t, min(max(x, least), greatest))
	if (t.Kind == vec.Date || t.Kind == vec.Timestamp) && r.IntN(10) == 0 {
		v = vec.New(t)
		_ = textform.Parse(v, []byte(vectest.Pick(r, "infinity", "-infinity")), nil)
	}
	return v
}

func TestBulkCastsAgreeWithThoseByRow(t *testing.T) {
	zone, err := textform.ParseZone("America/New_York")
	if err != nil {
		t.Fatal(err)
	}
	options := Options{Text: &textform.Context{Zone: zone, Now: time.Unix(0, 0)}}
	types := []*vec.Type{
		vec.Int16Type, vec.Int32Type, vec.Int64Type, vec.DecimalOf(4, 2), vec.DecimalOf(18, 0), vec.DecimalOf(18, 18), vec.DecimalOf(38, 10),
		vec.DateType, vec.TimestampType, vec.TextType, vec.Float64Type, vec.TimestampTZType,
	}
	r, pairs := rand.New(rand.NewPCG(1, 0)), 0
	for _, from := range types {
		for _, to := range types {
			bulk, byRow, taken := New(from, to, options), New(from, to, options), 0
			if byRow.bulk = nil; bulk.bulk == nil {
				continue
			}
			for range 500 {
				in, got, want := edgeValue(r, from), new(vec.Vector), new(vec.Vector)
				if got.Reset(to, 1); !bulk.bulk(got, in) {
					continue
				}
				taken++
				if err := byRow.Convert(want, in); err != nil || vectest.Value(got, 0) != vectest.Value(want, 0) {
					t.Fatalf("%s %s as %s is %s, but by row %v; error %v", from, vectest.Value(in, 0), to, vectest.Value(got, 0), want, err)
				}
			}
			if pairs++; taken == 0 {
				t.Errorf("no %s became %s in bulk", from, to)
			}
		}
	}
	if pairs < 30 {
		t.Errorf("only %d casts have a bulk loop", pairs)
	}
}
