package join

import (
	"github.com/rddsql/rddsql/internal/exec"
	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/rdd"
)

// KeyFilters returns the filters that the probe side may apply to its rows ahead of the join.
func (b *Build) KeyFilters() []exec.KeyFilter {
	if !b.Kind.DropsUnmatchedProbe() || b.Env.Plain {
		return nil
	}
	b.filtered = true
	var filters []exec.KeyFilter
	for i, key := range b.Keys {
		if !key.filters() {
			continue
		}
		if b.shuffled != nil {
			keys := b.shuffledKeys(key)
			filters = append(filters, exec.KeyFilter{Column: key.Probe, Source: keys, Keys: keys.Value})
			continue
		}
		filters = append(filters, exec.KeyFilter{Column: key.Probe, Source: b.broadcast, Keys: func(t *rdd.Task) (*exec.KeySet, error) {
			value, err := b.broadcast.Value(t)
			if err != nil || value.table == nil {
				return nil, err
			}
			return value.table.keySets[i], nil
		}})
	}
	return filters
}

// filters reports whether a KeySet can hold the key's values.
func (k Key) filters() bool { return !k.NullsMatch && k.Build.T.Layout() == vec.IntLayout }

// shuffledKeys broadcasts the set of one key's values, or nil if memory is short.
func (b *Build) shuffledKeys(key Key) *rdd.Broadcast[*exec.KeySet] {
	const bytesPerKey = 16 // the value, and room for its share of the set
	return rdd.NewBroadcast(b.shuffled.Context(), "JoinKeys", func(t *rdd.Task) (*exec.KeySet, error) {
		memory, position := t.Reserve("a join's keys"), b.columns.Index(key.Build.ID)
		var columns []*vec.Vector
		for partition := range b.Partitions {
			fits := true
			err := b.shuffled.IterateWhile(t, partition, func(batch *vec.Batch) (bool, error) {
				columns = append(columns, batch.Columns[position])
				fits = memory.TryGrow(bytesPerKey * int64(batch.N))
				return fits, nil
			})
			if err != nil || !fits {
				memory.Release()
				return nil, err
			}
		}
		set := exec.NewKeySet(columns...)
		return set, memory.Resize(set.Size())
	}, rdd.All(b.shuffled)).Describe(func() string { return key.Build.Name })
}
