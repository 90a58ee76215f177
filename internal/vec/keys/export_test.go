package keys

import "slices"

// CountStrategies adds one for each way in which the table took its last batch.
func (t *Table) CountStrategies(taken map[string]int) {
	for name, holds := range map[string]bool{
		"ascending": !t.indexed, "ranked": t.ranked != nil, "direct": t.direct != nil, "packed": t.packed != nil, "general": t.coders == nil,
		"runs":       t.Hashes() && t.inserter.runs.idle == 0 && t.inserter.runs.collapsed.N > 0,
		"dictionary": t.coders != nil && slices.ContainsFunc(t.inserter.translations, func(tr translation) bool { return tr.dict != nil }),
	} {
		if holds {
			taken[name]++
		}
	}
}
