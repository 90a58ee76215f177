package source

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rddsql/rddsql/internal/format"
	"github.com/rddsql/rddsql/internal/history"
	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/rdd"
)

// Scan returns the given columns, in file order, with a partition for each split or pack of small
// files and at least one. Fields name columns of the snapshot, and may leave out struct fields at
// any depth. Bounds only let it skip rows: the caller still filters.
//
// The dataset has Origins. A key changes when the partition's rows may have, and a source stays
// the same as its file grows. A task whose file has changed fails with storage.ErrChanged.
func (s *Snapshot) Scan(fields []vec.Field, bounds []format.Bound) *rdd.RDD[*vec.Batch] {
	return s.scan(fields, bounds, false)
}

// ScanDeferred is Scan for a consumer that filters, and knows what to do with vec.Batch.Deferred.
func (s *Snapshot) ScanDeferred(fields []vec.Field, bounds []format.Bound) *rdd.RDD[*vec.Batch] {
	return s.scan(fields, bounds, true)
}

func (s *Snapshot) scan(fields []vec.Field, bounds []format.Bound, deferred bool) *rdd.RDD[*vec.Batch] {
	scan := &scan{Snapshot: s, fields: fields, bounds: bounds, deferred: deferred, roles: make([]role, len(fields))}
	roles := make(map[string]role, len(s.Columns))
	for _, c := range s.Columns {
		roles[c.Name] = c.role
	}
	for i, field := range fields {
		scan.roles[i] = roles[field.Name]
	}
	for _, b := range bounds {
		if roles[b.Column] == fromFile && !s.folders.has(b.Column) {
			scan.fileBounds = append(scan.fileBounds, b)
		}
	}
	for _, p := range s.partitions {
		if p = slices.DeleteFunc(slices.Clone(p), scan.excludes); len(p) > 0 {
			scan.kept = append(scan.kept, p)
		}
	}
	if len(scan.kept) == 0 {
		scan.kept = []partition{nil}
	}
	scan.failure = s.fault(scan.kept)
	data := rdd.New(s.table.files.context, rdd.Spec[*vec.Batch]{
		Name: "Files", Detail: scan.detail, Partitions: len(scan.kept), Compute: scan.compute,
	})
	*data.Notes() = scan.notes()
	return data.WithOrigins(scan.origins)
}

type scan struct {
	*Snapshot
	fields             []vec.Field
	roles              []role
	bounds, fileBounds []format.Bound
	deferred           bool
	kept               []partition
	// failure is known before the scan starts, so which task runs first does not decide the error.
	failure error
}

func (s *scan) detail() string {
	names := make([]string, len(s.fields))
	for i, field := range s.fields {
		names[i] = field.Name
	}
	if len(names) > maxListedColumns {
		names = []string{history.Plural(len(names), "column")}
	}
	return fmt.Sprintf("%s %s [%s]", strings.ToLower(s.Format), s.table.spec.Location, strings.Join(names, ", "))
}

const (
	maxListedColumns = 6
	rowGroup         = "row group"
)

// notes counts the rows to read, and the folders, files and splits that folder names and statistics rule out.
func (s *scan) notes() history.Notes {
	unit := "split"
	if strings.EqualFold(s.Format, "parquet") {
		unit = rowGroup
	}
	files, splits, _ := countPieces(s.partitions)
	keptFiles, keptSplits, rows := countPieces(s.kept)
	skips := []history.Skip{
		{Unit: "file", Skipped: files - keptFiles, Total: files}, {Unit: unit, Skipped: splits - keptSplits, Total: splits},
	}
	if unlisted := len(s.pruning.skipped); unlisted > 0 {
		skips = slices.Insert(skips, 0, history.Skip{Unit: "folder", Skipped: unlisted, Total: s.pruning.met})
	}
	return history.Notes{Estimate: rows, Skips: skips}
}

func countPieces(partitions []partition) (files, splits int, rows int64) {
	var last *file
	for _, p := range partitions {
		for _, piece := range p {
			if splits, rows = splits+1, rows+piece.describe().Rows; piece.file != last {
				files, last = files+1, piece.file
			}
		}
	}
	return files, splits, rows
}

// constant returns the value of a column that is the same throughout a file, or nil.
func (s *scan) constant(field vec.Field, role role, f *file) *vec.Vector {
	switch value := s.folders.valueOf(field.Name, f); {
	case value != nil:
		return value
	case role == fromFolder:
		return vec.NullOf(field.Type)
	case role == fromPath:
		return vec.TextOf(vec.TextType, strings.ToValidUTF8(f.listed.Path, "\uFFFD"))
	}
	return nil
}

func (s *scan) excludes(p piece) bool {
	return slices.ContainsFunc(s.bounds, func(b format.Bound) bool {
		column := s.column(b.Column)
		if value := s.constant(column.Field, column.role, p.file); value != nil {
			return b.ExcludesValue(value)
		}
		stats := p.describe().Stats[b.Column]
		return b.Excludes(stats.Min, stats.Max)
	})
}

func (s *scan) compute(t *rdd.Task, partition int, emit func(*vec.Batch) error) error {
	if s.failure != nil {
		return s.failure
	}
	for _, p := range s.kept[partition] {
		if err := s.read(t, p, emit); err != nil {
			return err
		}
	}
	return nil
}

// read scans one split, and adds the columns that its path gives.
func (s *scan) read(t *rdd.Task, p piece, emit func(*vec.Batch) error) error {
	request := &format.Request{Bounds: s.fileBounds, Defer: s.deferred}
	deferred := &renumbered{columns: make([]int, len(s.fields))}
	out := &vec.Batch{Columns: make([]*vec.Vector, len(s.fields))}
	constants := make([]*vec.Vector, len(s.fields))
	for i, field := range s.fields {
		switch constants[i] = s.constant(field, s.roles[i], p.file); {
		case constants[i] != nil:
			out.Columns[i] = new(vec.Vector)
		case s.roles[i] == fromLine:
			request.Lines = true
		default:
			deferred.columns[i] = len(request.Fields)
			request.Fields = append(request.Fields, field)
		}
	}
	r, err := p.file.open(t.Context(), s.table.files.store)
	if err != nil {
		return err
	}
	defer r.Close()
	skipped := len(s.fileBounds) > 0 && p.describe().Rows > 0 // until a row comes
	err = p.file.layout.Read(t.Context(), r, p.split, request, func(in *vec.Batch) error {
		skipped = false
		if err := t.Check(); err != nil {
			return err
		}
		for i, constant := range constants {
			switch {
			case constant != nil:
				out.Columns[i].Repeat(constant, 0, in.N)
			case s.roles[i] == fromLine:
				out.Columns[i] = in.Columns[len(request.Fields)]
			default:
				out.Columns[i] = in.Columns[deferred.columns[i]]
			}
		}
		if out.N, deferred.inner = in.N, in.Deferred; in.Deferred != nil {
			out.Deferred = deferred
		}
		return emit(out)
	})
	if skipped && err == nil {
		t.Skip(rowGroup) // by its Bloom filter
	}
	return err
}

// renumbered finds a scan's columns among those that were requested of a file.
type renumbered struct {
	inner   vec.Deferred
	columns []int
}

func (r *renumbered) Read(column int, rows []uint32, scratch *vec.Vector) *vec.Vector {
	return r.inner.Read(r.columns[column], rows, scratch)
}

func (r *renumbered) Bounds(column int) (low, high int64, ok bool) {
	return r.inner.Bounds(r.columns[column])
}
