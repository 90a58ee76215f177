package agg

import (
	"math/bits"

	"github.com/rddsql/rddsql/internal/mem"
	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/internal/vec/simd"
)

// With at most this many words for each value, marks are smaller than the rows and their hash table.
const wordsPerMark = 4

// marks is each group's distinct integers, as a row of bits. Where they lie close together, as
// surrogate keys do, a value costs one write to memory that stays in the processor's cache.
type marks struct {
	// A group has width words, and the first stands for the 64 values from 64*first.
	words        []uint64
	first, width int64
	hasNull      []bool
	count        int // of bits set

	present present
	spelt   []int64
}

// add marks the values, unless they would leave the bits too sparse: then it changes nothing.
func (m *marks) add(groups []uint32, values *vec.Vector, groupCount int) (ok bool) {
	if values.Layout != vec.IntLayout {
		return false
	}
	known, knownValues := m.present.filter(groups, values)
	ints := knownValues.Ints[:len(known)]
	if !m.cover(ints, int64(groupCount)) {
		return false
	}
	m.hasNull = vec.Extend(m.hasNull, groupCount)
	if values.Nulls != nil {
		for i, group := range groups {
			m.hasNull[group] = m.hasNull[group] || values.Nulls[i]
		}
	}
	words, first, width, fresh := m.words, m.first, m.width, uint64(0)
	for i, x := range ints {
		word := &words[int64(known[i])*width+x>>6-first]
		fresh += ^*word >> (x & 63) & 1
		*word |= 1 << (x & 63)
	}
	m.count += int(fresh)
	return true
}

func (m *marks) cover(ints []int64, groupCount int64) (ok bool) {
	first, end := m.first, m.first+m.width
	if len(ints) > 0 {
		low, high := simd.Bounds(ints)
		if m.width == 0 {
			first, end = low>>6, high>>6+1
		}
		// Room to spare on the side that grew, so that values in order move the rows only a few times.
		if low>>6 < first {
			first = low>>6 - m.width/4
		}
		if high>>6 >= end {
			end = high>>6 + 1 + m.width/4
		}
	}
	width := end - first
	if width > wordsPerMark*int64(m.count+len(ints))/max(groupCount, 1) {
		return false
	}
	if width != m.width {
		words := mem.Make[uint64](int(groupCount * width))
		for group := int64(0); group*m.width < int64(len(m.words)); group++ {
			copy(words[group*width+m.first-first:], m.row(group))
		}
		m.words, m.first, m.width = words, first, width
	}
	m.words = vec.Extend(m.words, int(groupCount*width))
	return true
}

func (m *marks) row(group int64) []uint64 { return m.words[group*m.width:][:m.width] }

// appendValues adds a group's values to out in order, and then its NULL.
func (m *marks) appendValues(group uint32, out *vec.Vector) {
	if int(group) >= len(m.hasNull) {
		return
	}
	row, count := m.row(int64(group)), 0
	for _, word := range row {
		count += bits.OnesCount64(word)
	}
	m.spelt = vec.Resize(m.spelt, count)
	ints, n := m.spelt, 0
	for i, word := range row {
		for base := (m.first + int64(i)) << 6; word != 0; word &= word - 1 {
			ints[n] = base + int64(bits.TrailingZeros64(word))
			n++
		}
	}
	out.Append(&vec.Vector{Type: out.Type, Layout: vec.IntLayout, N: count, Ints: ints})
	if m.hasNull[group] {
		out.AppendNull()
	}
}

// size counts the values too, which a state spells out.
func (m *marks) size() int64 {
	return 8*int64(cap(m.words)) + int64(cap(m.hasNull)) + 16*int64(m.count)
}
