package keys

import (
	"math/bits"

	"github.com/rddsql/rddsql/internal/mem"
	"github.com/rddsql/rddsql/internal/vec"
)

// maxRegions bounds how often the words are read: every region looks through all of them.
const maxRegions = 16

// region is a range of a packed table's slots, which one worker fills without a lock.
type region struct {
	from, to uint64
	keys     int
	// overflow holds the rows whose search for a slot ran off the end.
	overflow []uint32
}

// fillRegions builds a packed table on several workers. It reports whether all the rows of b differ,
// in which case each has its position for a number.
func (t *Table) fillRegions(b *vec.Batch, workers Workers) (unique bool, err error) {
	words := mem.Make[uint64](b.N)
	err = t.eachPiece(b, workers, func(f *Finder, piece *vec.Batch, from int) {
		f.pack(piece)
		copy(words[from:], f.words)
	})
	if err != nil {
		return false, err
	}
	slotBits := bits.Len(uint(2*b.N - 1))
	t.packed, t.shift = mem.Make[packedSlot](1<<slotBits), uint(64-slotBits)
	regions := make([]region, min(workers.Count(), maxRegions))
	size := uint64((len(t.packed) + len(regions) - 1) / len(regions))
	err = workers.Each(len(regions), func(w Workers, i int) (err error) {
		regions[i], err = t.fillRegion(uint64(i)*size, min(uint64(i+1)*size, uint64(len(t.packed))), words, w)
		return err
	})
	if err != nil {
		return false, err
	}
	for _, r := range regions {
		for _, row := range r.overflow {
			if at := t.placeOf(words[row]); t.packed[at].number == 0 {
				t.packed[at] = packedSlot{word: words[row], number: row + 1}
				regions[at/size].keys++
			}
		}
	}
	firsts := make([]int, len(regions)+1)
	for i, r := range regions {
		firsts[i+1] = firsts[i] + r.keys
	}
	if t.keys = (&vec.Batch{N: firsts[len(regions)]}); t.Len() == b.N {
		return true, nil
	}
	return false, workers.Each(len(regions), func(_ Workers, i int) error {
		renumber(t.packed[regions[i].from:regions[i].to], uint32(firsts[i]))
		return nil
	})
}

// fillRegion enters the words whose home is between two slots, each with its first row for a number.
func (t *Table) fillRegion(from, to uint64, words []uint64, w Workers) (region, error) {
	r, slots := region{from: from, to: to}, t.packed[from:to]
	var rows [vec.BatchRows]uint32
	var homes [vec.BatchRows]uint64
	for next := 0; next < len(words); {
		own := 0
		for ; own < len(rows) && next < len(words); next++ {
			rows[own], homes[own] = uint32(next), t.home(words[next])-from
			own += vec.Bit(homes[own] < to-from)
		}
		for _, home := range homes[:own] {
			slots[home].touched = 0 // a write without a branch, so that cache misses overlap
		}
		for i, row := range rows[:own] {
			word, at := words[row], homes[i]
			for at < uint64(len(slots)) && slots[at].number != 0 && slots[at].word != word {
				at++
			}
			if at == uint64(len(slots)) {
				r.overflow = append(r.overflow, row)
			} else if slots[at].number == 0 {
				slots[at], r.keys = packedSlot{word: word, number: row + 1}, r.keys+1
			}
		}
		if err := w.Check(); err != nil {
			return r, err
		}
	}
	return r, nil
}

// renumber gives the keys in some slots the numbers from first on.
func renumber(slots []packedSlot, first uint32) {
	for i := range slots {
		taken := uint32(vec.Bit(slots[i].number != 0))
		first += taken
		slots[i].number = first * taken
	}
}
