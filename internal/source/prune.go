package source

import (
	"maps"
	"slices"
	"sync"

	"github.com/rddsql/rddsql/internal/format"
	"github.com/rddsql/rddsql/internal/vec"
)

// Wanted says which rows a statement takes from a table: for each of its scans, those that meet
// all of that scan's bounds. With no scans it takes none.
type Wanted [][]format.Bound

// pruner keeps a listing out of the key=value folders that can hold no wanted row. It judges only
// by declared columns, whose types no other folder can change.
type pruner struct {
	naming *naming
	wanted Wanted

	mu sync.Mutex
	// verdicts says of each folder that a listing met whether it went in.
	verdicts map[string]bool
}

// enter implements storage.Enter.
func (p *pruner) enter(folder string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	verdict, known := p.verdicts[folder]
	if !known {
		verdict = p.admits(folder)
		p.verdicts[folder] = verdict
	}
	return verdict
}

func (p *pruner) admits(folder string) bool {
	values := map[string]*vec.Vector{}
	for name, text := range p.naming.keysOf(folder) {
		if t := p.naming.declared[name]; t != nil {
			value, err := p.naming.parse(vec.Field{Name: name, Type: t}, text)
			if err != nil {
				return true // the snapshot reports it
			}
			values[name] = value
		}
	}
	return len(values) == 0 || slices.ContainsFunc(p.wanted, func(bounds []format.Bound) bool {
		return !slices.ContainsFunc(bounds, func(b format.Bound) bool { return values[b.Column] != nil && b.ExcludesValue(values[b.Column]) })
	})
}

// pruning is what a listing left out.
type pruning struct {
	// skipped holds, sorted, the folders that it did not go into, of those that it met.
	skipped []string
	met     int
}

func (p *pruner) result() pruning {
	if p == nil {
		return pruning{}
	}
	skipped := slices.DeleteFunc(slices.Sorted(maps.Keys(p.verdicts)), func(folder string) bool { return p.verdicts[folder] })
	return pruning{skipped, len(p.verdicts)}
}
