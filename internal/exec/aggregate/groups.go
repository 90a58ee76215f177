package aggregate

import (
	"github.com/rddsql/rddsql/internal/exec"
	"github.com/rddsql/rddsql/internal/expr"
	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/internal/vec/keys"
	"github.com/rddsql/rddsql/rdd"
)

// groups is the keys and states of the groups that one task holds in memory.
type groups struct {
	spec         *Spec
	keyTypes     []*vec.Type
	keys         *keys.Table
	accumulators []expr.Accumulator

	memory   *rdd.Reservation
	reserved int64
	folded   int // rows or states, since the groups were cleared
	zeros    []uint32
}

func (a *aggregation) newGroups(t *rdd.Task, keyColumns exec.Layout) *groups {
	g := &groups{spec: &a.Spec, keyTypes: keyColumns.Types(), memory: t.Reserve(groupMemory)}
	g.clear()
	return g
}

func (g *groups) clear() {
	g.keys, g.accumulators = keys.NewTable(g.keyTypes), g.spec.newAccumulators()
	if len(g.keyTypes) == 0 {
		g.number(&vec.Batch{N: 1})
	}
	g.memory.Release()
	g.reserved, g.folded = 0, 0
}

func (g *groups) count() int { return g.keys.Len() }

// number returns the group of each row of keys, adding groups as needed.
func (g *groups) number(keys *vec.Batch) []uint32 {
	g.folded += keys.N
	if len(g.keyTypes) == 0 && g.count() == 1 {
		g.zeros = vec.Extend(g.zeros, keys.N)
		return g.zeros[:keys.N]
	}
	numbers, fresh := g.keys.Insert(keys)
	if len(fresh) > 0 {
		for _, accumulator := range g.accumulators {
			accumulator.Grow(g.count())
		}
	}
	return numbers
}

// merge folds a batch of keys and states.
func (g *groups) merge(b *vec.Batch) error {
	keyCount := len(g.keyTypes)
	numbers := g.number(&vec.Batch{N: b.N, Columns: b.Columns[:keyCount]})
	for i, accumulator := range g.accumulators {
		if err := accumulator.Merge(numbers, b.Columns[keyCount+i]); err != nil {
			return err
		}
	}
	return nil
}

// size leaves half as much again for the moment when arrays double.
func (g *groups) size() int64 {
	size := g.keys.Size()
	for _, accumulator := range g.accumulators {
		size += accumulator.Size()
	}
	return size + size/2
}

// tryReserve reports whether the groups may stay in memory.
func (g *groups) tryReserve() bool {
	size := g.size()
	if size > g.reserved && !g.memory.TryResize(size) {
		return false
	}
	g.reserved = max(g.reserved, size)
	return true
}

// worthKeeping reports whether partial groups should stay for more rows, or be sent on now.
func (g *groups) worthKeeping() bool { return !g.futile() && g.tryReserve() }

func (g *groups) futile() bool {
	if g.count() < trialGroups || g.spec.Env.Plain {
		return false
	}
	unique := float64(g.count()) / float64(g.folded)
	return unique > nearlyAllUnique || unique > mostlyUnique && g.spec.Sparse && g.keys.Hashes()
}

// reserve is for groups that must stay in memory. They first give up what they can do without.
func (g *groups) reserve() error {
	for _, accumulator := range g.accumulators {
		if shrinker, ok := accumulator.(expr.Shrinker); ok {
			shrinker.Shrink()
		}
	}
	g.reserved = g.size()
	return g.memory.Resize(g.reserved)
}

// drainStates emits each group's keys and states, and forgets the groups.
func (g *groups) drainStates(emit exec.Emit) error {
	defer g.clear()
	return g.emitEach(emit, func(accumulator expr.Accumulator, numbers []uint32, out *vec.Vector) error {
		accumulator.State(numbers, out)
		return nil
	})
}

func (g *groups) emitResults(emit exec.Emit) error { return g.emitEach(emit, expr.Accumulator.Final) }

func (g *groups) emitEach(emit exec.Emit, read func(expr.Accumulator, []uint32, *vec.Vector) error) error {
	values := make([]vec.Vector, len(g.accumulators))
	// A state may hold all the rows of its group, so large ones go out a few at a time.
	const batchBytes = 4 << 20
	step := int(min(int64(g.spec.BatchRows), 1+batchBytes*int64(g.count())/(g.size()+1)))
	var numbers []uint32
	for from := 0; from < g.count(); from += step {
		b := g.keys.Keys().Slice(from, min(from+step, g.count()))
		numbers = vec.Resize(numbers, b.N)
		for i := range numbers {
			numbers[i] = uint32(from + i)
		}
		for i, accumulator := range g.accumulators {
			if err := read(accumulator, numbers, &values[i]); err != nil {
				return err
			}
			b.Columns = append(b.Columns, &values[i])
		}
		if err := emit(b); err != nil {
			return err
		}
	}
	return nil
}

func (s *Spec) newAccumulators() []expr.Accumulator {
	accumulators := make([]expr.Accumulator, len(s.Calls))
	for i, call := range s.Calls {
		accumulators[i] = call.newAccumulator(s.Env)
	}
	return accumulators
}
