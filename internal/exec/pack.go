package exec

import "github.com/rddsql/rddsql/internal/vec"

// Every operator pays something for each batch, and a stored batch is an allocation for each column.
// Up to sparseRows and sparseBytes that costs more than copying the rows does, even though strings
// lose their dictionary. The limits on bytes keep the copy too small to need a reservation.
const (
	sparseRows  = 96
	sparseBytes = 64 << 10
	packedRows  = 1024
	packedBytes = 256 << 10
)

// pack returns input with its runs of small batches joined into larger ones, in the same order.
// Rows wait for later ones, so it is for consumers that read to the end.
func pack(input Input, batchRows int) Input {
	return func(emit Emit) error {
		var held *vec.Batch
		heldBytes := 0
		flush := func() error {
			if held == nil || held.N == 0 {
				return nil
			}
			heldBytes = 0
			defer held.Clear()
			return held.Emit(batchRows, emit)
		}
		err := input(func(b *vec.Batch) error {
			bytes, small := weighIfSmall(b)
			if !small {
				if err := flush(); err != nil {
					return err
				}
				return emit(b)
			}
			if held == nil {
				held = vec.NewBatch(b.Types())
			}
			held.Append(b)
			if heldBytes += bytes; held.N >= packedRows || heldBytes >= packedBytes {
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

func weighIfSmall(b *vec.Batch) (bytes int, small bool) {
	if b.N > sparseRows {
		return 0, false
	}
	for _, column := range b.Columns {
		bytes += copiedBytes(column, 0, b.N)
	}
	return bytes, bytes <= sparseBytes
}

// copiedBytes estimates the size of a copy of some rows. Size cannot say: it leaves out what v borrows.
func copiedBytes(v *vec.Vector, from, to int) int {
	bytes := 8 * (to - from)
	switch v.Layout {
	case vec.StringLayout:
		for i := from; i < to; i++ {
			if !v.IsNull(i) {
				bytes += len(v.Bytes(i))
			}
		}
	case vec.ListLayout:
		for i, list := range v.Spans[from:to] {
			if list.Len > 0 && !v.IsNull(from+i) {
				bytes += copiedBytes(v.Children[0], int(list.Start), int(list.End()))
			}
		}
	case vec.StructLayout:
		for _, field := range v.Children {
			bytes += copiedBytes(field, from, to)
		}
	default:
	}
	return bytes
}
