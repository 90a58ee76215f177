package rdd

import "sort"

// Input pushes the elements of one partition to a callback, which borrows them.
type Input[T any] = func(each func(T) error) error

// MapPartitions returns the dataset whose partition p is what transform emits
// given partition p of parent. Also lists what else transform reads.
func MapPartitions[T, U any](
	parent *RDD[T], name string,
	transform func(t *Task, input Input[T], emit func(U) error) error,
	also ...Dependency,
) *RDD[U] {
	return New(parent.Context(), Spec[U]{
		Name:         name,
		Partitions:   parent.Partitions(),
		Dependencies: append([]Dependency{parent}, also...),
		Compute: func(t *Task, p int, emit func(U) error) error {
			return transform(t, parent.input(t, p), emit)
		},
	})
}

func (r *RDD[T]) input(t *Task, partition int) Input[T] {
	return func(each func(T) error) error { return r.Iterate(t, partition, each) }
}

// Union returns the partitions of first, then those of each of the rest.
func Union[T any](first *RDD[T], rest ...*RDD[T]) *RDD[T] {
	parents := append([]*RDD[T]{first}, rest...)
	starts := make([]int, len(parents)+1)
	dependencies := make([]Dependency, len(parents))
	for i, parent := range parents {
		starts[i+1] = starts[i] + parent.Partitions()
		dependencies[i] = Narrow(parent, func(p int) []int {
			if p < starts[i] || p >= starts[i+1] {
				return nil
			}
			return []int{p - starts[i]}
		})
	}
	return New(first.Context(), Spec[T]{
		Name:         "Union",
		Partitions:   starts[len(parents)],
		Dependencies: dependencies,
		Compute: func(t *Task, p int, emit func(T) error) error {
			i := sort.SearchInts(starts, p+1) - 1
			return parents[i].Iterate(t, p-starts[i], emit)
		},
	})
}

// Coalesce joins neighbouring partitions, keeping their order, so that there
// are at most n and at least one. Each task computes its share one after another.
func Coalesce[T any](parent *RDD[T], n int) *RDD[T] {
	total := parent.Partitions()
	n = max(min(n, total), 1)
	if n == total {
		return parent
	}
	share := func(p int) []int { return span(p*total/n, (p+1)*total/n) }
	joined := New(parent.Context(), Spec[T]{
		Name:         "Coalesce",
		Partitions:   n,
		Dependencies: []Dependency{Narrow(parent, share)},
		Compute: func(t *Task, p int, emit func(T) error) error {
			for _, from := range share(p) {
				if err := t.Check(); err != nil {
					return err
				}
				if err := parent.Iterate(t, from, emit); err != nil {
					return err
				}
			}
			return nil
		},
	})
	joined.Notes().Estimate = parent.Notes().Estimate
	return joined
}
