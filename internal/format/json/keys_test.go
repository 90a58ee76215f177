package json

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rddsql/rddsql/internal/format"
	"github.com/rddsql/rddsql/internal/format/cell"
	"github.com/rddsql/rddsql/internal/format/stream"
	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/internal/vec/vectest"
)

// lookalikeKeys differ only at the ends of the words in which they are compared, or after them.
var lookalikeKeys = []string{"a", "ab", "abcde", "abcdf", "a long key 12", "a long key 13", "a key of more than two words 1", "a key of more than two words 2"}

// randomRecord mostly has its keys in one order, and none twice.
func randomRecord(r *rand.Rand) []byte {
	var pairs [][]byte
	for _, key := range lookalikeKeys {
		if r.IntN(6) > 0 {
			value := vectest.Pick(r, "1", "null", `"x"`, `"\"a\": }"`, `{"a":[2,{"ab":"]"}]}`)
			pairs = append(pairs, fmt.Appendf(nil, "%q%s%s", key, vectest.Pick(r, ":", ":", ":", ":", ": ", " :"), value))
		}
	}
	if r.IntN(5) == 0 {
		r.Shuffle(len(pairs), func(i, j int) { pairs[i], pairs[j] = pairs[j], pairs[i] })
	}
	return fmt.Appendf(nil, "{%s}", bytes.Join(pairs, []byte(vectest.Pick(r, ",", ",", ",", ", "))))
}

// A new decoder remembers no keys, and one that knows nothing of its file reads each record to its end.
func TestRememberedKeysAndEarlyEndsAgreeWithANewDecoder(t *testing.T) {
	r, s := rand.New(rand.NewPCG(1, 0)), &syntax{rules: cell.NewRules(format.NewOptions(nil), cell.ISO)}
	remembered := 0
	for range 50 {
		var fields []vec.Field
		for _, at := range r.Perm(len(lookalikeKeys))[:1+r.IntN(4)] {
			fields = append(fields, vec.Field{Name: lookalikeKeys[at], Type: vec.JSONType})
		}
		fast := s.NewDecoder(dialect{}, new(&root{}), fields).(*decoder)
		for range 40 {
			record, block := randomRecord(r), new(stream.Block)
			block.Records = []vec.Span{block.Append(record)}
			remembered += vec.Bit(fast.top.gaps.start.next.isAt(block.Data, 0) && !fast.repeats)
			decode := func(d stream.Decoder) []string {
				columns, faults := d.Decode(block, nil)
				if faults != nil {
					t.Fatalf("%s: %v", record, faults)
				}
				return vectest.Rows(&vec.Batch{N: 1, Columns: columns})
			}
			if got, want := decode(fast), decode(s.NewDecoder(dialect{}, nil, fields)); !slices.Equal(got, want) {
				t.Fatalf("%v of %s: got %v, want %v", fields, record, got, want)
			}
		}
	}
	if remembered < 300 {
		t.Errorf("only %d records began with a remembered key", remembered)
	}
}
