package format

import "github.com/rddsql/rddsql/internal/vec"

// Op is a comparison.
type Op uint8

// The comparisons.
const (
	Equal Op = iota
	Less
	LessOrEqual
	Greater
	GreaterOrEqual
	OneOf // equal to any of several values
)

// Bound is the condition "Column Op Value", which NULL never meets.
type Bound struct {
	// Column names a top-level column, which need not be among those read.
	Column string
	Op     Op
	// Value holds one row, or for OneOf any number, of the column's type in the table.
	Value *vec.Vector
}

// Excludes reports whether no value from least to greatest meets the bound. Either may be nil if
// it is unknown. Values of a type that does not compare directly with Value exclude nothing.
func (b Bound) Excludes(least, greatest *vec.Vector) bool {
	for i := range b.Value.N {
		if !b.Value.IsNull(i) && !b.excludesAt(i, least, greatest) {
			return false
		}
	}
	return true
}

// ExcludesValue reports whether a column that has this value throughout, which may be NULL, fails the bound.
func (b Bound) ExcludesValue(value *vec.Vector) bool {
	return value.IsNull(0) || b.Excludes(value, value)
}

func (b Bound) excludesAt(i int, least, greatest *vec.Vector) bool {
	equality := b.Op == Equal || b.Op == OneOf
	if least != nil && Comparable(least.Type, b.Value.Type) {
		order := vec.Compare(least, 0, b.Value, i)
		if order > 0 && (equality || b.Op == LessOrEqual) || order >= 0 && b.Op == Less {
			return true
		}
	}
	if greatest != nil && Comparable(greatest.Type, b.Value.Type) {
		order := vec.Compare(greatest, 0, b.Value, i)
		return order < 0 && (equality || b.Op == GreaterOrEqual) || order <= 0 && b.Op == Greater
	}
	return false
}

// Comparable reports whether reading a file's type as a table's leaves each value as it is held,
// so that vec.Compare orders values of the two.
func Comparable(file, table *vec.Type) bool {
	switch {
	case file.IsInteger():
		return table.IsInteger()
	case file.Kind == vec.Float32:
		return table.IsFloat()
	}
	return file.Kind == table.Kind && file.Scale == table.Scale && file.Length == table.Length && !file.IsNested()
}
