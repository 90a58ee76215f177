package csv

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/rddsql/rddsql/internal/format/cell"
	"github.com/rddsql/rddsql/internal/format/stream"
	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/internal/vec/vectest"
)

func randomBlock(r *rand.Rand, fields int) *stream.Block {
	block := new(stream.Block)
	for range 1 + r.IntN(3) {
		values := make([]string, fields+vec.Bit(r.IntN(20) == 0))
		for i := range values {
			if values[i] = vectest.Pick(r, "", "a", "NA", " ", `""`, `"NA"`, `"b,c"`, "\"d\ne\"", "a field of more than thirty-two bytes"); r.IntN(12) == 0 {
				values[i] += vectest.Pick(r, `"`, `""`, `\`, `\"`, `"x"`, " ", ",")
			}
		}
		block.Records = append(block.Records, block.Append([]byte(strings.Join(values, ","))))
		block.Append([]byte(vectest.Pick(r, "\n", "\r\n")))
	}
	return block
}

func TestSplittingABlockAgreesWithSplittingEachRecord(t *testing.T) {
	r, taken := rand.New(rand.NewPCG(1, 0)), 0
	for range 20_000 {
		d := &dialect{
			Separator: ",", Quote: vectest.Pick[byte](r, '"', '"', 0), Escape: vectest.Pick[byte](r, '"', '\\'),
			AllQuoted: r.IntN(2) == 0, SkipEmpty: r.IntN(2) == 0, Names: make([]string, 2+r.IntN(2)),
		}
		block, s := randomBlock(r, len(d.Names)), newSplitter(d, vectest.Pick(r, "", "NA"), []int{0, 1, 2}[:len(d.Names)])
		for i := range s.cells {
			s.cells[i] = make([]vec.Span, len(block.Records))
		}
		if !s.splitPlain(block, false) {
			continue
		}
		taken++
		spell := func(c vec.Span) string {
			if c == cell.Null {
				return "NULL"
			}
			return string(block.Data[c.Start:c.End()])
		}
		for row, record := range block.Records {
			if err := s.check(s.splitRecord(block, record)); err != nil {
				t.Fatalf("%q in %+v was split, but alone: %v", block.Record(row), d, err)
			}
			for i, field := range s.fields {
				if got, want := spell(s.cells[i][row]), spell(field); got != want {
					t.Fatalf("field %d of %q in %+v is %q, but alone %q", i, block.Record(row), d, got, want)
				}
			}
		}
	}
	if taken < 5000 {
		t.Errorf("only %d blocks were split at once", taken)
	}
}
