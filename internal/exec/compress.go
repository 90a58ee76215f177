package exec

import (
	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/internal/vec/segment"
	"github.com/rddsql/rddsql/rdd"
)

// A partition of any size becomes segments of a bounded one, so that it can be stored and read
// back in pieces.
const (
	maxSegmentRows  = 1 << 20
	maxSegmentBytes = 16 << 20
)

// Compress turns each partition into segments: none if it is empty, and usually one.
func Compress(data *Dataset) *rdd.RDD[*segment.Segment] {
	segments := rdd.MapPartitions(data, "Compress", func(t *rdd.Task, input Input, emit func(*segment.Segment) error) error {
		var builder *segment.Builder
		memory := t.Reserve("compressing a partition")
		flush := func() error {
			if builder == nil {
				return nil
			}
			finished := builder.Finish()
			builder = nil
			memory.Release()
			return emit(finished)
		}
		err := input(func(b *vec.Batch) error {
			if builder == nil {
				builder = segment.NewBuilder(b.Types())
			}
			builder.Append(b)
			if size := builder.Size(); builder.Rows() >= maxSegmentRows || size >= maxSegmentBytes || !memory.TryResize(size) {
				return flush()
			}
			return nil
		})
		if err != nil {
			return err
		}
		return flush()
	})
	segments.Notes().Estimate = data.Notes().Estimate
	return segments
}
