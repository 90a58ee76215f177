package expr

import "github.com/rddsql/rddsql/internal/vec"

// Accumulator keeps one aggregate's state for many groups, in arrays indexed by group number.
// It knows nothing of keys, and copies whatever it keeps of its input.
type Accumulator interface {
	// Grow makes room for the groups numbered below count. New groups have seen no rows.
	Grow(count int)
	// Update folds row i of args into group groups[i]. The arguments may have dictionaries and
	// NULLs; whether a NULL counts is for the aggregate to say.
	Update(groups []uint32, args []*vec.Vector) error
	// State resets out to the partial state of the given groups, in a type of the accumulator's
	// choosing. This is the form in which groups are shuffled and spilled. Like Final's result,
	// out may borrow from the accumulator until its next call.
	State(groups []uint32, out *vec.Vector)
	// Merge folds row i of a State into group groups[i], as if those rows came after its own.
	Merge(groups []uint32, state *vec.Vector) error
	// Final resets out to the results of the given groups. More rows may follow.
	Final(groups []uint32, out *vec.Vector) error
	// Size returns the bytes held, for the memory budget.
	Size() int64
}

// Shrinker is an Accumulator that, for speed, may hold more than it needs.
type Shrinker interface {
	// Shrink gives that up. It changes no result, and is cheap enough to call after every batch.
	Shrink()
}

// Ordering is one key of an ORDER BY within an aggregate call.
type Ordering struct {
	Type                   *vec.Type
	Descending, NullsFirst bool
}

// AggregateSpec describes one call of an aggregate, for the constructor in its table entry.
type AggregateSpec struct {
	Args   []*vec.Type
	Result *vec.Type
	// Order is WITHIN GROUP, for an ordered-set aggregate; Update gets its keys after the direct
	// arguments. Other aggregates never see it: their rows arrive sorted.
	Order []Ordering
	Env   *Env
}
