package cell

import (
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/rddsql/rddsql/internal/format"
	"github.com/rddsql/rddsql/internal/format/stream"
	"github.com/rddsql/rddsql/internal/vec"
)

// convert reads one value that has digits on both sides, which it must not touch.
func convert(t *vec.Type, value string) (*vec.Vector, bool) {
	data := append(make([]byte, 0, len(value)+2+stream.Padding), "7"+value+"7"...)
	converter := NewConverter(vec.Field{Type: t}, NewRules(format.NewOptions(nil), Any), 0)
	out, faults := converter.Convert(data, []vec.Span{{Start: 1, Len: uint32(len(value))}}, nil)
	return out, faults == nil
}

func TestNumbersAgreeWithStrconv(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		whole := rapid.StringMatching(`-?[0-9]{1,20}[:/]?`).Draw(t, "whole")
		want, err := strconv.ParseInt(whole, 10, 64)
		if got, ok := convert(vec.Int64Type, whole); ok != (err == nil) || ok && got.Ints[0] != want {
			t.Fatalf("got %v, %v; want %v, %v", got.Ints, ok, want, err)
		}
		fraction := rapid.StringMatching(`-?[0-9]{0,9}\.?[0-9.]{1,9}`).Draw(t, "fraction")
		wantFloat, err := strconv.ParseFloat(fraction, 64)
		if got, ok := convert(vec.Float64Type, fraction); ok != (err == nil) || ok && got.Floats[0] != wantFloat {
			t.Fatalf("got %v, %v; want %v, %v", got.Floats, ok, wantFloat, err)
		}
	})
}

func TestMomentsAgreeWithTime(t *testing.T) {
	layouts := []string{time.RFC3339Nano, "2006-01-02 15:04:05.000000 -0700", "02/Jan/2006:15:04:05.999999 -0700", "January 2, 2006 3:04:05.999999 PM Z07:00"}
	rapid.Check(t, func(t *rapid.T) {
		micros := rapid.Int64Range(-62135e12, 253402e12).Draw(t, "micros")
		zone := time.FixedZone("", 900*rapid.IntRange(-48, 56).Draw(t, "zone"))
		text := time.UnixMicro(micros).In(zone).Format(rapid.SampledFrom(layouts).Draw(t, "layout"))
		if got, ok := convert(vec.TimestampTZType, text); !ok || got.Ints[0] != micros {
			t.Fatalf("%s: got %v, %v", text, got.Ints, ok)
		}
	})
}

func TestQuickNumbersAgreeWithTheGeneralWay(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for _, typ := range []*vec.Type{vec.Int32Type, vec.Int64Type, vec.Float64Type} {
		c, taken := NewConverter(vec.Field{Type: typ}, NewRules(format.NewOptions(nil), Any), 0), 0
		for range 5000 {
			value := make([]byte, 1+r.IntN(18))
			for i := range value {
				if value[i] = '0' + byte(r.IntN(10)); r.IntN(8) == 0 {
					value[i] = "...-/: e"[r.IntN(8)]
				}
			}
			data := append(make([]byte, 0, len(value)+2+stream.Padding), "7"+string(value)+"7"...)
			if c.out.Reset(typ, 2); c.quickRun(data[:cap(data)], []vec.Span{{Start: 1, Len: uint32(len(value))}}, 0) == 0 {
				continue
			}
			taken++
			if err := c.set(1, value); err != nil || vec.Compare(&c.out, 0, &c.out, 1) != 0 {
				t.Fatalf("%q as %s gave %v %v; error %v", value, typ, c.out.Ints, c.out.Floats, err)
			}
		}
		if taken < 1000 {
			t.Errorf("only %d values of %s were read the quick way", taken, typ)
		}
	}
}
