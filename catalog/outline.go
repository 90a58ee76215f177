package catalog

import (
	"github.com/rddsql/rddsql/internal/exec"
	"github.com/rddsql/rddsql/internal/source"
	"github.com/rddsql/rddsql/internal/sqlerr"
)

// Outline stands for a table of files that has yet to be listed. A statement is planned over it
// only to learn which rows it wants, so that the listing can pass over folders that have none.
type Outline struct {
	described
	Spec   source.Spec
	Wanted source.Wanted
}

// NewOutline returns the outline of a table with declared columns.
func NewOutline(name string, spec source.Spec) *Outline {
	return &Outline{described: described{name: name, columns: columnsOfFiles(source.Outline(spec))}, Spec: spec}
}

// Want notes the rows that one scan would take.
func (o *Outline) Want(spec exec.ScanSpec) {
	o.Wanted = append(o.Wanted, spec.Bounds(func(ordinal int) string { return o.columns[ordinal].Name }))
}

// Scan implements Relation. A plan that is to run is bound again, to the files.
func (o *Outline) Scan(exec.ScanSpec) (*exec.Dataset, error) {
	return nil, sqlerr.New(sqlerr.InternalError, "table %q is scanned before it is listed", o.name)
}
