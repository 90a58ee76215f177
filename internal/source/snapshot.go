package source

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/rddsql/rddsql/internal/format"
	"github.com/rddsql/rddsql/internal/sqlerr"
	"github.com/rddsql/rddsql/internal/vec"
)

// The hidden columns that say where a row came from.
const (
	FileColumn = "_file"
	LineColumn = "_line"
)

// maxNotes bounds the notices of a table whose every file has something to say.
const maxNotes = 4

// Snapshot is a table at one version of its files. It never changes.
type Snapshot struct {
	// Format is the Spec's, or the one that was guessed.
	Format  string
	Columns []Column
	// Rows and Bytes are those of all the files that were listed.
	Rows, Bytes int64
	// Notices tell of records that are dropped or kept as corrupt. Every statement that reads the
	// table, from a cache or not, passes them on.
	Notices []string

	table      *table
	learnt     *learnt
	files      []*file
	folders    *folders
	pruning    pruning
	partitions []partition
	// fromFiles is the schema that the format gave.
	fromFiles []vec.Field
	saving    sync.Once
}

// Column is a column of a Snapshot.
type Column struct {
	vec.Field
	// Hidden columns are left out of "*". They come last.
	Hidden bool
	// Stats are estimates, and zero where the files have none.
	format.Stats

	role role
}

// role says where a column's values come from, unless a file's folders name it.
type role uint8

const (
	fromFile role = iota
	fromFolder
	fromPath
	fromLine
)

// Outline returns the columns that a table with declared ones has, unless its folders add to them.
func Outline(spec Spec) []Column {
	s := &Snapshot{}
	s.addColumns(spec.Columns)
	s.addOrigin()
	return s.Columns
}

// HasUndeclared reports whether folder names give a column that the Spec does not declare.
func (s *Snapshot) HasUndeclared() bool {
	return slices.ContainsFunc(s.Columns, func(c Column) bool { return c.role == fromFolder })
}

// describe works out all that follows from the inspected files.
func (s *Snapshot) describe() (err error) {
	s.partitions = pack(s.files)
	if s.fromFiles, err = s.schema(); err != nil {
		return err
	}
	s.addColumns(s.fromFiles)
	for _, name := range s.folders.names {
		if s.column(name) == nil {
			field := vec.Field{Name: name, Type: s.folders.typeOf(name)}
			s.Columns = append(s.Columns, Column{Field: field, Hidden: s.table.spec.Columns != nil, role: fromFolder})
		} else if s.table.spec.Columns == nil && len(s.Notices) < maxNotes {
			s.Notices = append(s.Notices, fmt.Sprintf("column %q is both in the files and in folder names; the folders' values are used", name))
		}
		if err := s.folders.parse(s.column(name).Field); err != nil {
			return err
		}
	}
	s.addOrigin()
	s.summarize()
	return nil
}

func (s *Snapshot) addColumns(fields []vec.Field) {
	for _, field := range fields {
		s.Columns = append(s.Columns, Column{Field: field})
	}
}

func (s *Snapshot) addOrigin() {
	for _, hidden := range []Column{
		{Field: vec.Field{Name: FileColumn, Type: vec.TextType}, Hidden: true, role: fromPath},
		{Field: vec.Field{Name: LineColumn, Type: vec.Int64Type}, Hidden: true, role: fromLine},
	} {
		if s.column(hidden.Name) == nil {
			s.Columns = append(s.Columns, hidden)
		}
	}
}

func (s *Snapshot) column(name string) *Column {
	if i := slices.IndexFunc(s.Columns, func(c Column) bool { return c.Name == name }); i >= 0 {
		return &s.Columns[i]
	}
	return nil
}

func (s *Snapshot) schema() ([]vec.Field, error) {
	if s.table.spec.Columns != nil {
		return s.table.spec.Columns, nil
	}
	var layouts []format.File
	for _, f := range s.files {
		if f.layout != nil {
			layouts = append(layouts, f.layout)
		}
	}
	fields, err := s.learnt.inferring.Schema(layouts)
	switch last := s.table.latest.Load(); {
	case err != nil:
		return nil, err
	case len(fields) > format.MaxColumns:
		return nil, format.TooManyColumns(s.table.spec.Location)
	case len(fields) > 0:
		return fields, nil
	case s.fault(s.partitions) != nil:
		return nil, s.fault(s.partitions)
	case last != nil && len(s.partitions) == 0:
		return last.fromFiles, nil // a table that has been emptied keeps its columns
	case len(s.files) == 0:
		return nil, sqlerr.New(sqlerr.UndefinedFile, "there is no file in %q to infer columns from", s.table.spec.Location).
			WithHint("Declare the table's columns. Names that start with _ or . are skipped.")
	}
	return nil, nil
}

// fault returns the first reason, in file order, that these partitions cannot be read.
func (s *Snapshot) fault(partitions []partition) error {
	for _, p := range partitions {
		for _, piece := range p {
			if split := piece.describe(); split.Fault != nil && split.Bad == 0 {
				return split.Fault
			}
		}
	}
	return nil
}

func (s *Snapshot) summarize() {
	var splits []format.Split
	var bad int64
	var first error
	for _, f := range s.files {
		if s.Bytes += f.listed.Size; f.layout == nil {
			continue
		}
		for _, split := range f.layout.Splits() {
			if s.Rows += split.Rows; split.Bad > 0 && bad == 0 {
				first = split.Fault
			}
			s.Notices = append(s.Notices, split.Notes[:min(len(split.Notes), maxNotes-len(s.Notices))]...)
			if bad += split.Bad; split.Rows > 0 {
				splits = append(splits, split)
			}
		}
	}
	if bad > 0 {
		s.Notices = append(s.Notices, s.badRecordsNotice(bad, first))
	}
	s.noteLetterCase()
	for i := range s.Columns {
		if c := &s.Columns[i]; c.role == fromFile && !s.folders.has(c.Name) {
			c.Stats = mergeStats(c.Field, splits)
		}
	}
}

// noteLetterCase warns of files that may spell one column in two ways, and so leave each half NULL.
// In JSON such keys are meant to differ.
func (s *Snapshot) noteLetterCase() {
	if len(s.files) < 2 || s.table.spec.Columns != nil || FormatNamed(s.Format, "") == "json" {
		return
	}
	spellings := make(map[string]string, len(s.fromFiles))
	for _, field := range s.fromFiles {
		folded := strings.ToLower(field.Name)
		if other, taken := spellings[folded]; taken {
			s.Notices = append(s.Notices, fmt.Sprintf(
				"columns %q and %q of %q are kept apart; a declared column matches a name in any letter case", other, field.Name, s.table.spec.Location))
			return
		}
		spellings[folded] = field.Name
	}
}

func (s *Snapshot) badRecordsNotice(bad int64, first error) string {
	action, records := "skipped", "records"
	if mode, _ := format.NewOptions(s.table.spec.Options).Lookup("mode"); format.ParseMode(mode) == format.Permissive {
		action = "kept"
	}
	if bad == 1 {
		records = "record"
	}
	return fmt.Sprintf("%s %d malformed %s; the first: %v", action, bad, records, first)
}

func mergeStats(field vec.Field, splits []format.Split) (all format.Stats) {
	bounded := true
	for _, split := range splits {
		stats, ok := split.Stats[field.Name]
		if !ok {
			return format.Stats{}
		}
		all.Nulls, all.Distinct = all.Nulls+stats.Nulls, max(all.Distinct, stats.Distinct)
		if stats.Min == nil || stats.Max == nil || !format.Comparable(stats.Min.Type, field.Type) {
			bounded = bounded && stats.Nulls == split.Rows
			continue
		}
		if all.Min == nil || vec.Compare(stats.Min, 0, all.Min, 0) < 0 {
			all.Min = stats.Min
		}
		if all.Max == nil || vec.Compare(stats.Max, 0, all.Max, 0) > 0 {
			all.Max = stats.Max
		}
	}
	if !bounded || all.Min == nil {
		all.Min, all.Max = nil, nil
		return all
	}
	all.Min, all.Max = all.Min.Clone(), all.Max.Clone()
	all.Min.Type, all.Max.Type = field.Type, field.Type
	return all
}
