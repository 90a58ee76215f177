package keys

// The direct and packed strategies. Equal words are equal rows, so no key is ever compared.

type packedSlot struct {
	word   uint64
	number uint32
	// touched takes up what would be padding, and is only ever written.
	touched uint32
}

// home returns the first slot to try for a word.
func (t *Table) home(word uint64) uint64 {
	const golden = 0x9e3779b97f4a7c15
	word *= golden
	return (word ^ word>>32) * golden >> (t.shift & 63)
}

func (t *Table) insertDirect(words []uint64, numbers []uint32) {
	direct, next := t.direct, uint32(t.Len())
	numbers, fresh := numbers[:len(words)], t.fresh
	for i, word := range words {
		number := direct[word]
		if number == 0 {
			next++
			number, direct[word] = next, next
			fresh = append(fresh, uint32(i))
		}
		numbers[i] = number - 1
	}
	t.fresh = fresh
}

func (t *Table) findDirect(words []uint64, numbers []uint32) {
	direct := t.direct
	numbers = numbers[:len(words)]
	for i, word := range words {
		numbers[i] = direct[word] - 1
	}
}

// placeOf returns the slot that holds word, or the empty one where it belongs.
func (t *Table) placeOf(word uint64) uint64 {
	for at := t.home(word); ; at = (at + 1) & uint64(len(t.packed)-1) {
		if slot := &t.packed[at]; slot.word == word || slot.number == 0 {
			return at
		}
	}
}

func (t *Table) slotOf(word uint64) *packedSlot { return &t.packed[t.placeOf(word)] }

func (t *Table) insertPacked(words []uint64, numbers []uint32) {
	next := uint32(t.Len())
	numbers, fresh := numbers[:len(words)], t.fresh
	for i, word := range words {
		slot := t.slotOf(word)
		if slot.number == 0 {
			next++
			*slot = packedSlot{word: word, number: next}
			fresh = append(fresh, uint32(i))
		}
		numbers[i] = slot.number - 1
	}
	t.fresh = fresh
}

func (t *Table) findPacked(words []uint64, numbers []uint32) {
	numbers = numbers[:len(words)]
	for i, word := range words {
		numbers[i] = t.slotOf(word).number - 1
	}
}

// enterSlots enters the contents of an outgrown packed table. They come in the order of their
// hashes, so a new packed table is written from start to end.
func (t *Table) enterSlots(slots []packedSlot) {
	for _, slot := range slots {
		switch {
		case slot.number == 0:
		case t.direct != nil:
			t.direct[slot.word] = slot.number
		default:
			*t.slotOf(slot.word) = slot
		}
	}
}

// enterWords enters distinct words whose numbers run from first.
func (t *Table) enterWords(words []uint64, first uint32) {
	if t.direct != nil {
		for i, word := range words {
			t.direct[word] = first + uint32(i) + 1
		}
		return
	}
	t.inserter.prefetchPacked()
	for i, word := range words {
		*t.slotOf(word) = packedSlot{word: word, number: first + uint32(i) + 1}
	}
}

// prefetchPacked reads every row's home slot in a loop without branches, where the processor can
// wait for many cache misses at once. The probing loop then finds the slots in its cache.
func (f *Finder) prefetchPacked() {
	t := f.table
	if len(t.packed) < prefetchSlots {
		return
	}
	var touched uint32
	for _, word := range f.words {
		touched += t.packed[t.home(word)].number
	}
	f.touched = touched
}
