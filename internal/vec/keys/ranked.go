package keys

import (
	"math/bits"

	"github.com/rddsql/rddsql/internal/mem"
	"github.com/rddsql/rddsql/internal/vec"
)

// With up to this many possible words for each key, a bitmap of them is no larger than a hash table.
const rankedWordsPerKey = 128

// rankedBlock says which of 32 consecutive words are keys, and how many keys come before them. A
// key's number is its rank, so the table takes two bits a word and often stays in the processor's cache.
type rankedBlock struct{ present, before uint32 }

// rank fills t.ranked, and reports whether each row's word was greater than the last.
func (t *Table) rank(b *vec.Batch, domain uint64, workers Workers) (ascending bool, err error) {
	blocks := mem.Make[rankedBlock](int(domain/32 + 1))
	descents, next := 0, uint64(0)
	err = b.Emit(vec.BatchRows, func(piece *vec.Batch) error {
		t.inserter.pack(piece)
		descended, least := 0, next
		for _, word := range t.inserter.words {
			blocks[word/32].present |= 1 << (word % 32)
			descended, least = descended|vec.Bit(word < least), word+1
		}
		descents, next = descents|descended, least
		return workers.Check()
	})
	count := 0
	for i := range blocks {
		blocks[i].before = uint32(count)
		count += bits.OnesCount32(blocks[i].present)
	}
	t.ranked, t.keys = blocks, &vec.Batch{N: count}
	return descents == 0, err
}

func (t *Table) findRanked(words []uint64, numbers []uint32) {
	blocks := t.ranked
	numbers = numbers[:len(words)]
	for i, word := range words {
		block := blocks[word/32]
		upTo := block.present << (31 - word%32) // the word's own bit is the highest
		numbers[i] = (block.before + uint32(bits.OnesCount32(upTo)) - 1) | (upTo>>31 - 1)
	}
}
