package rdd

import "github.com/rddsql/rddsql/internal/block"

// Broadcast is a value that all tasks share and none changes. It is a block
// with a lineage: built once per job, and again if it is lost.
type Broadcast[V any] struct{ node *node }

// NewBroadcast returns the value that build makes from what dependencies lists.
//
// Whatever build's task has still reserved when it returns, and its runs,
// belong to the value: they are its size, and last until it is freed, which
// is never while a task is using it.
func NewBroadcast[V any](c *Context, name string, build func(t *Task) (V, error), dependencies ...Dependency) *Broadcast[V] {
	n := c.newNode(Broadcasted, name, 1, dependencies)
	n.fill = func(t *Task, _ int, claim *block.Claim) (*block.Pin, error) {
		value, err := build(t)
		if err != nil {
			return nil, err
		}
		t.kept = true
		t.account.Detach()
		bytes, _ := t.account.Usage()
		return claim.CommitValue(&value, bytes, t.free), nil
	}
	return &Broadcast[V]{n}
}

// BroadcastFrom returns the value that build makes from all of parent, which is
// first computed in parallel. Build may iterate over input's partitions in any
// order and many times, and keep the elements if it reserves their memory.
func BroadcastFrom[T, V any](
	parent *RDD[T], codec Codec[T], name string,
	build func(t *Task, input *RDD[T]) (V, error),
	also ...Dependency,
) *Broadcast[V] {
	input := parent
	if parent.node.kind != Materialized {
		input = Materialize(parent, codec)
	}
	b := NewBroadcast(parent.Context(), name,
		func(t *Task) (V, error) { return build(t, input) },
		append([]Dependency{All(input)}, also...)...)
	b.node.record.notes.Estimate = parent.Notes().Estimate
	return b
}

func (b *Broadcast[V]) edge() edge { return edge{parent: b.node, all: true} }

// Describe sets the text that follows the broadcast's name in a lineage, and returns b.
func (b *Broadcast[V]) Describe(detail func() string) *Broadcast[V] {
	b.node.detail = detail
	return b
}

// Value returns the value, which stays valid, and the same, until t ends.
func (b *Broadcast[V]) Value(t *Task) (value V, err error) {
	t.mu.Lock()
	pin := t.broadcasts[b.node]
	t.mu.Unlock()
	if pin == nil {
		blocks := t.job.stage(b.node).blocks
		t.tempt(b.node, blocks, 0)
		if pin, err = t.fetch(b.node, blocks, 0); err != nil {
			return value, err
		}
		pin = t.hold(b.node, pin)
	}
	stored, _ := pin.Value().(*V)
	return *stored, nil
}

// hold keeps a pin until the task ends, unless another of its goroutines was first.
func (h *holdings) hold(n *node, pin *block.Pin) *block.Pin {
	h.mu.Lock()
	defer h.mu.Unlock()
	if first := h.broadcasts[n]; first != nil {
		pin.Release()
		return first
	}
	if h.broadcasts == nil {
		h.broadcasts = map[*node]*block.Pin{}
	}
	h.broadcasts[n] = pin
	return pin
}
