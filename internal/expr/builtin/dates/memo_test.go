package dates

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/rddsql/rddsql/internal/expr/calendar"
	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/internal/vec/vectest"
)

// moments returns dates or timestamps, many of whose days share an entry of a memo.
func moments(r *rand.Rand, t *vec.Type) *vec.Vector {
	v := vec.New(t)
	for range vec.BatchRows {
		x := vectest.Pick(r, r.Int64N(100)-50, (r.Int64N(9)-4)*memoDays, calendar.MinDate, calendar.MaxTimestamp/calendar.Day-1)
		if t.Kind != vec.Date {
			x = x*calendar.Day + vectest.Pick(r, 0, calendar.Day-1, r.Int64N(calendar.Day))
		}
		v.AppendInt(x)
	}
	return v
}

func TestMemosAgreeWithTheCalendar(t *testing.T) {
	// A memo serves only UTC, so a zone that merely equals it takes the general way.
	r, likeUTC := rand.New(rand.NewPCG(1, 0)), time.FixedZone("", 0)
	compare := func(kernelFor kernelMaker, unit calendar.Unit, in *vec.Vector, result *vec.Type) {
		var got, want vec.Vector
		for zone, out := range map[*time.Location]*vec.Vector{time.UTC: &got, likeUTC: &want} {
			if out.Reset(result, in.N); kernelFor(unit, in.Type, zone)(out, in, 0, in.N) != nil {
				t.Fatalf("unit %d of %s failed", unit, in.Type)
			}
		}
		if !slices.Equal(got.Ints, want.Ints) {
			t.Errorf("unit %d of %s differs", unit, in.Type)
		}
	}
	for _, typ := range []*vec.Type{vec.DateType, vec.TimestampType, vec.TimestampTZType} {
		in, calls := moments(r, typ), 0
		memo := &dayMemo{of: func(day int64) int64 { calls++; return day }, ofDates: typ.Kind == vec.Date, factor: 1}
		if !memo.apply(make([]int64, in.N), in.Ints) || calls > in.N/2 || isUTC(likeUTC) {
			t.Fatalf("a memo of %s made %d calls for %d rows", typ, calls, in.N)
		}
		if memo.apply([]int64{0}, []int64{math.MaxInt64}) {
			t.Errorf("a memo of %s took infinity", typ)
		}
		for unit := calendar.DayUnit; unit < calendar.Julian; unit++ {
			if compare(extractor, unit, in, vec.DecimalOf(10, 0)); unit <= calendar.Millennium && typ.Kind != vec.Date {
				compare(truncator, unit, in, typ)
			}
		}
	}
}
