package catalog

import (
	"context"

	"github.com/rddsql/rddsql/catalog/internal/managed"
	"github.com/rddsql/rddsql/internal/exec"
	"github.com/rddsql/rddsql/internal/source"
	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/internal/vec/segment"
	"github.com/rddsql/rddsql/rdd"
)

// Segments is a table's rows in their compressed form.
type Segments = rdd.RDD[*segment.Segment]

// Stored is a Relation whose rows are somewhere already, in files or in a managed table. Two are
// == if they are the same version of the same table.
type Stored interface {
	Relation
	// Input returns the relation as something to cache.
	Input() *Input
}

// described is the part of a Relation that does not scan.
type described struct {
	name    string
	columns []Column
	stats   Stats
}

func (d *described) Name() string      { return d.name }
func (d *described) Columns() []Column { return d.columns }
func (d *described) Stats() Stats      { return d.stats }

// ColumnsOf returns fields as visible columns.
func ColumnsOf(fields []vec.Field) []Column {
	columns := make([]Column, len(fields))
	for i, field := range fields {
		columns[i] = Column{Name: field.Name, Type: field.Type}
	}
	return columns
}

// VisibleFields returns the columns that "*" stands for.
func VisibleFields(columns []Column) []vec.Field {
	fields := make([]vec.Field, 0, len(columns))
	for _, column := range columns {
		if !column.Hidden {
			fields = append(fields, vec.Field{Name: column.Name, Type: column.Type})
		}
	}
	return fields
}

func statsOf(stats *segment.Stats, columns int) Stats {
	all := Stats{Rows: stats.Rows, Columns: make([]ColumnStats, columns)}
	for i := range all.Columns {
		all.Columns[i] = stats.Column(i)
	}
	return all
}

// rowIDColumn follows the columns of a managed table.
var rowIDColumn = Column{Name: "row id", Type: vec.Int64Type, Hidden: true}

type managedRelation struct {
	described
	layout        *managed.Layout
	partitionRows int
}

// Managed returns the rows of a managed table. After its own columns comes a hidden one, with the
// IDs that Modify takes. Tests may ask for small tables in partitions of partitionRows; 0 does not.
func (c *Catalog) Managed(ctx context.Context, table *Table, partitionRows int) (Stored, error) {
	if r := table.relation.Load(); r != nil && r.partitionRows == partitionRows {
		return r, nil
	}
	types := append(vec.TypesOf(table.Fields()), rowIDColumn.Type)
	layout, err := c.store.NewLayout(ctx, table.Name, types, table.parts, partitionRows)
	if err != nil {
		return nil, err
	}
	columns := append(ColumnsOf(table.Fields()), rowIDColumn)
	r := &managedRelation{described{table.Name, columns, statsOf(&layout.Stats, len(columns))}, layout, partitionRows}
	table.relation.Store(r)
	return r, nil
}

func (r *managedRelation) Scan(spec exec.ScanSpec) (*exec.Dataset, error) {
	return exec.ScanSegments(r.layout.Segments(true), spec), nil
}

func (r *managedRelation) Input() *Input {
	return &Input{Columns: r.columns, Reads: []Relation{r}, Source: r, Segments: func() (*Segments, error) { return r.layout.Segments(false), nil }}
}

type filesRelation struct {
	name     string
	snapshot *source.Snapshot
}

// FromFiles returns a snapshot of files as a relation. Each scan reads the files.
func FromFiles(name string, snapshot *source.Snapshot) Stored { return filesRelation{name, snapshot} }

func (r filesRelation) Name() string { return r.name }

func (r filesRelation) Columns() []Column { return columnsOfFiles(r.snapshot.Columns) }

func columnsOfFiles(found []source.Column) []Column {
	columns := make([]Column, len(found))
	for i, c := range found {
		columns[i] = Column{Name: c.Name, Type: c.Type, Hidden: c.Hidden}
	}
	return columns
}

func (r filesRelation) Stats() Stats {
	stats := Stats{Rows: r.snapshot.Rows, Columns: make([]ColumnStats, len(r.snapshot.Columns))}
	for i, c := range r.snapshot.Columns {
		stats.Columns[i] = ColumnStats{Distinct: c.Distinct, Nulls: c.Nulls, Min: c.Min, Max: c.Max}
	}
	return stats
}

func (r filesRelation) Scan(spec exec.ScanSpec) (*exec.Dataset, error) {
	name := func(ordinal int) string { return r.snapshot.Columns[ordinal].Name }
	fields := make([]vec.Field, len(spec.Columns))
	for i, column := range spec.Columns {
		fields[i] = vec.Field{Name: name(spec.Ordinals[i]), Type: column.T}
	}
	return exec.ScanBatches(r.snapshot.ScanDeferred(fields, spec.Bounds(name)), spec), nil
}

func (r filesRelation) Input() *Input {
	fields := VisibleFields(r.Columns())
	return &Input{
		Columns: ColumnsOf(fields), Reads: []Relation{r}, Source: r,
		Segments: func() (*Segments, error) { return exec.Compress(r.snapshot.Scan(fields, nil)), nil },
	}
}

type datasetRelation struct {
	described
	data func() (*exec.Dataset, error)
}

// FromDataset returns the relation of about that many rows, which data gives with all their columns.
func FromDataset(name string, fields []vec.Field, rows int64, data func() (*exec.Dataset, error)) Relation {
	return &datasetRelation{described{name, ColumnsOf(fields), Stats{Rows: rows}}, data}
}

func (r *datasetRelation) Scan(spec exec.ScanSpec) (*exec.Dataset, error) {
	data, err := r.data()
	if err != nil {
		return nil, err
	}
	return exec.ScanSegments(exec.Compress(data), spec), nil
}
