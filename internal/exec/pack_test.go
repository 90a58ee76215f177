package exec

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/rddsql/rddsql/internal/expr"
	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/internal/vec/vectest"
)

func TestPackKeepsRowsAndTheirOrder(t *testing.T) {
	failure := errors.New("after the last batch")
	for seed := range uint64(30) {
		r := rand.New(rand.NewPCG(seed, 0))
		types := []*vec.Type{vectest.Pick(r, vectest.Types...), vec.TextType}
		var want, got []string
		given, packed := 100, 0
		err := pack(func(emit Emit) error {
			for range given {
				shapes := []vectest.Shape{vectest.RandomShape(r), vectest.RandomShape(r)}
				b := vectest.Batch(r, types, shapes, vectest.Pick(r, 1, 2, 3, 20, 50, sparseRows, sparseRows+1))
				want = append(want, vectest.Rows(b)...)
				if err := emit(b); err != nil {
					return err
				}
			}
			return failure
		}, vec.BatchRows)(func(b *vec.Batch) error {
			got, packed = append(got, vectest.Rows(b)...), packed+1
			return nil
		})
		if !errors.Is(err, failure) || !slices.Equal(got, want) || packed > given/2 {
			t.Fatalf("seed %d: %d rows in %d batches, then %v; want %d rows in fewer", seed, len(got), packed, err, len(want))
		}
	}
}

func TestPackDoesNotCopyLongValues(t *testing.T) {
	coded := new(vec.Vector)
	coded.ResetCodes(vec.TextType, vec.TextOf(vec.TextType, strings.Repeat("x", sparseBytes/4)), 5)
	clear(coded.Codes)
	list := &vec.Vector{Type: vec.ArrayOf(vec.TextType), Layout: vec.ListLayout, N: 5, Children: []*vec.Vector{coded}}
	list.Spans = slices.Repeat([]vec.Span{{Len: 1}}, 5)
	record := &vec.Vector{Type: vec.StructOf(vec.Field{Name: "a", Type: list.Type}), Layout: vec.StructLayout, N: 5, Children: []*vec.Vector{list}}
	for _, column := range []*vec.Vector{coded, list, record} {
		given := &vec.Batch{N: 5, Columns: []*vec.Vector{column}}
		var got *vec.Batch
		err := pack(func(emit Emit) error { return emit(given) }, vec.BatchRows)(func(b *vec.Batch) error { got = b; return nil })
		if err != nil || got != given {
			t.Errorf("a batch of %s was copied; error %v", column.Type, err)
		}
	}
}

func TestOnlyADrainedScanWithConditionsIsPacked(t *testing.T) {
	one := &vec.Batch{N: 1, Columns: []*vec.Vector{vec.IntOf(vec.Int64Type, 7)}}
	for _, c := range []struct {
		drained, plain   bool
		filters, batches int
	}{{true, false, 1, 1}, {false, false, 1, 2}, {true, true, 1, 2}, {true, false, 0, 2}} {
		s := Selection{Settings: Settings{Env: &expr.Env{Plain: c.plain}, BatchRows: vec.BatchRows}, Drained: c.drained, KeyFilters: make([]KeyFilter, c.filters)}
		rows, batches := 0, 0
		err := s.packed(func(emit Emit) error { return errors.Join(emit(one), emit(one)) })(func(b *vec.Batch) error {
			rows, batches = rows+b.N, batches+1
			return nil
		})
		if err != nil || rows != 2 || batches != c.batches {
			t.Errorf("%+v: %d rows in %d batches; error %v", c, rows, batches, err)
		}
	}
}
