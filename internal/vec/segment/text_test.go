package segment

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/internal/vec/vectest"
)

func TestCodedAndAbbreviatedTextAgreeWithPlain(t *testing.T) {
	const chunks = 5
	for fast, distinct := range map[encoding]int{codedText: 50, abbreviatedText: 1 << 30} {
		r, text := rand.New(rand.NewPCG(1, 0)), vec.New(vec.TextType)
		for range chunks * vec.BatchRows {
			switch r.IntN(50) {
			case 0:
				text.AppendNull()
			case 1:
				text.AppendText("")
			default:
				text.AppendText(fmt.Sprint("a café's request timed out\x00 after ", r.IntN(distinct)))
			}
		}
		rows := &vec.Batch{N: text.N, Columns: []*vec.Vector{text}}
		for analyze, want := range map[bool]encoding{true: fast, false: plainText} {
			builder := newBuilder(rows.Types(), analyze)
			builder.Append(rows)
			s, read := builder.Finish(), vec.NewBatch(rows.Types())
			if got := s.columns[0].chunks[chunks-1].encoding; got != want {
				t.Errorf("the encoding is %d, want %d", got, want)
			}
			for k := range chunks {
				var out vec.Vector
				s.Chunk(k).Read(0, vec.TextType, nil, &out)
				read.Append(&vec.Batch{N: out.N, Columns: []*vec.Vector{&out}})
			}
			if !slices.Equal(vectest.Rows(read), vectest.Rows(rows)) {
				t.Errorf("text in encoding %d did not come back", want)
			}
		}
	}
}
