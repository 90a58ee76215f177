package exec

import "github.com/rddsql/rddsql/internal/vec"

// Every operator pays something for each batch, and a stored batch is an allocation for each column.
// Below sparseRows that costs more than copying the rows does, even though strings lose their dictionary.
const (
	sparseRows  = 96
	packedRows  = 1024
	packedBytes = 1 << 20
)

// pack returns input with its runs of small batches joined into larger ones, in the same order.
// Rows wait for later ones, so it is for consumers that read to the end.
func pack(input Input, batchRows int) Input {
	return func(emit Emit) error {
		var held *vec.Batch
		flush := func() error {
			if held == nil || held.N == 0 {
				return nil
			}
			defer held.Clear()
			return held.Emit(batchRows, emit)
		}
		err := input(func(b *vec.Batch) error {
			if b.N > sparseRows {
				if err := flush(); err != nil {
					return err
				}
				return emit(b)
			}
			if held == nil {
				held = vec.NewBatch(b.Types())
			}
			if held.Append(b); held.N >= packedRows || held.Size() >= packedBytes {
				return flush()
			}
			return nil
		})
		// The rows that came before an error go first, as they would have.
		if earlier := flush(); earlier != nil {
			return earlier
		}
		return err
	}
}
