package pattern

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/rddsql/rddsql/internal/vec"
)

func randomText(r *rand.Rand, most int, pieces ...string) string {
	var text strings.Builder
	for range r.IntN(most + 1) {
		text.WriteString(pieces[r.IntN(len(pieces))])
	}
	return text.String()
}

func withAndWithoutAVX2(t *testing.T, test func(*testing.T)) {
	defer func(had bool) { useAVX2 = had }(useAVX2)
	t.Run("default", test)
	useAVX2 = false
	t.Run("portable", test)
}

func TestFinderAgreesWithIndex(t *testing.T) {
	withAndWithoutAVX2(t, func(t *testing.T) {
		r := rand.New(rand.NewPCG(1, 2))
		for range 20000 {
			data, literal := randomText(r, 200, "a", "a", "b", "c"), "a"+randomText(r, 7, "a", "b", "c")
			from := r.IntN(len(data) + 1)
			to := from + r.IntN(len(data)-from+1)
			want := strings.Index(data[from:to], literal)
			if want >= 0 {
				want += from
			}
			if got := newFinder(literal).index(data, from, to); got != want {
				t.Fatalf("%q in %q[%d:%d] at %d, want %d", literal, data, from, to, got, want)
			}
		}
	})
}

func TestLikeAgreesWithRegexp(t *testing.T) {
	withAndWithoutAVX2(t, func(t *testing.T) {
		r, byPrefix, byKey := rand.New(rand.NewPCG(3, 4)), 0, 0
		for range 1500 {
			text := randomText(r, 6, "a", "b", "ab", "é", "%", "%", "_", "abababab")
			like, err := NewLike(text)
			if err != nil {
				t.Fatal(err)
			}
			oracle := regexp.MustCompile("^" + strings.NewReplacer("%", ".*", "_", ".").Replace(text) + "$")
			all, some := vec.New(vec.TextType), []uint32(nil)
			for i := range 40 {
				if all.AppendText(randomText(r, 8, "a", "b", "ab", "é")); r.IntN(3) > 0 {
					some = append(some, uint32(i))
				}
			}
			if r.IntN(3) == 0 {
				r.Shuffle(len(some), func(i, j int) { some[i], some[j] = some[j], some[i] })
			}
			var v vec.Vector
			v.Gather(all, some)
			got := make([]bool, v.N)
			like.MatchAll(got, &v)
			if _, _, together := packed(v.Spans); like.first.text != "" && !like.first.wild {
				byPrefix++
			} else if like.key != nil && together {
				byKey++
			}
			for i := range got {
				if want := oracle.MatchString(v.Text(i)); got[i] != want || like.Match(v.Text(i)) != want {
					t.Fatalf("%q LIKE %q should be %v", v.Text(i), text, want)
				}
			}
		}
		if min(byPrefix, byKey) < 50 {
			t.Errorf("only %d batches were matched by a prefix, and %d by one search", byPrefix, byKey)
		}
	})
}

func TestShortcutsAgreeWithRegexp(t *testing.T) {
	r, simple, prefiltered := rand.New(rand.NewPCG(5, 6)), 0, 0
	for range 4000 {
		text := randomText(r, 4, "a", "b", "é", "1", "[0-9]+", "(a*)", "([^b]+)", ".*", ".", "b?", `\d{1,2}`, "^", "$", "(a|b1)", "[^1]*", "(?i:a)")
		re, err := NewRegexp(text, false)
		if err != nil {
			t.Fatal(err)
		}
		simple += vec.Bit(re.simple != nil)
		oracle, general := regexp.MustCompile(text), *re
		general.simple, general.required = nil, nil
		for range 10 {
			s := randomText(r, 8, "a", "b", "é", "1", "A", "\n")
			prefiltered += vec.Bit(!re.simple.suits(s) && re.lacksLiteral(s))
			want := oracle.FindStringSubmatchIndex(s)
			if got := re.First(nil, s); !reflect.DeepEqual(got, want) || re.Match(s) != (want != nil) {
				t.Fatalf("%q in %q: %v, want %v", text, s, got, want)
			}
			if got, want := re.All(s, -1), general.All(s, -1); !reflect.DeepEqual(got, want) && !strings.Contains(text, "$") {
				t.Fatalf("all of %q in %q: %v, want %v", text, s, got, want)
			}
		}
	}
	if simple < 1000 || prefiltered < 1000 {
		t.Errorf("only %d patterns were simple, and %d texts lacked a required literal", simple, prefiltered)
	}
}

func FuzzPatterns(f *testing.F) {
	f.Add(`a%[^\]b]\u00e9(?i)#"`, "aé")
	f.Fuzz(func(_ *testing.T, pattern, s string) {
		if like, err := NewLike(pattern); err == nil {
			like.Match(s)
		}
		similar, _ := FromSimilar(pattern, "#")
		for _, text := range []string{pattern, similar} {
			if re, err := NewPostgres(text, "x"); err == nil {
				re.All(s, -1)
			}
		}
	})
}

func logLines() *vec.Vector {
	v := vec.New(vec.TextType)
	for i := range vec.BatchRows {
		v.AppendText(fmt.Sprintf("WARN\thost-%d\tthe request to the storage service took=%dms to complete", i%97, i*7))
	}
	return v
}

func BenchmarkLike(b *testing.B) {
	v, out := logLines(), make([]bool, vec.BatchRows)
	for _, pattern := range []string{"ERROR%", "%spark%", "%request%complete%"} {
		b.Run(pattern, func(b *testing.B) {
			like, _ := NewLike(pattern)
			b.SetBytes(int64(len(v.Data)))
			for b.Loop() {
				like.MatchAll(out, v)
			}
		})
	}
}

func BenchmarkRegexp(b *testing.B) {
	v, buffer := logLines(), make([]int, 32)
	re, _ := NewRegexp("took=([0-9]+)ms", false)
	for name, re := range map[string]*Regexp{"sequence": re, "library": {general: re.general}} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				for i := range v.N {
					re.First(buffer, v.Text(i))
				}
			}
		})
	}
}
