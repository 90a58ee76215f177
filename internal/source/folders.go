package source

import (
	"regexp"

	"github.com/rddsql/rddsql/internal/expr/textform"
	"github.com/rddsql/rddsql/internal/sqlerr"
	"github.com/rddsql/rddsql/internal/storage"
	"github.com/rddsql/rddsql/internal/vec"
)

// folders holds the columns that key=value directories give.
type folders struct {
	naming *naming
	names  []string
	// values has, for each name, a value for each File.Folders that mentions it.
	values map[string]map[string]*folderValue
}

type folderValue struct {
	text  string
	value *vec.Vector
}

// readFolders finds the columns of a listing. A folder that it skipped gives a column, but no value.
func readFolders(n *naming, listing []storage.File, skipped []string) *folders {
	f := &folders{naming: n, values: map[string]map[string]*folderValue{}}
	for i, file := range listing {
		if i == 0 || file.Folders != listing[i-1].Folders {
			for name, text := range n.keysOf(file.Folders) {
				f.add(name)[file.Folders] = &folderValue{text: text}
			}
		}
	}
	for _, folder := range skipped {
		for name := range n.keysOf(folder) {
			f.add(name)
		}
	}
	return f
}

func (f *folders) add(name string) map[string]*folderValue {
	if !f.has(name) {
		f.names, f.values[name] = append(f.names, name), map[string]*folderValue{}
	}
	return f.values[name]
}

func (f *folders) has(name string) bool { return f.values[name] != nil }

// valueOf returns what a file's folders say of a column, or nil.
func (f *folders) valueOf(name string, file *file) *vec.Vector {
	if v := f.values[name][file.listed.Folders]; v != nil {
		return v.value
	}
	return nil
}

// folderTypes are tried in order. Two digits may start with a zero, as in month=01; longer numbers
// that do are codes, and stay text.
var folderTypes = []struct {
	t       *vec.Type
	pattern *regexp.Regexp
}{
	{vec.Int64Type, regexp.MustCompile(`^(\d\d?|-?[1-9]\d*)$`)},
	{vec.Float64Type, regexp.MustCompile(`^-?(0|[1-9]\d{0,8})(\.\d{0,5}[1-9]|\.0)?$`)},
	{vec.BoolType, regexp.MustCompile(`^(?i:true|false)$`)},
	{vec.DateType, regexp.MustCompile(`^\d{4}-\d\d-\d\d$`)},
	{vec.TimestampType, regexp.MustCompile(`^\d{4}-\d\d-\d\d([ T]\d\d:\d\d:\d\d(\.\d{1,6})?)?$`)},
	{vec.TimestampTZType, regexp.MustCompile(`^\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(\.\d{1,6})?(Z|[-+]\d\d(:\d\d)?)$`)},
}

func (f *folders) typeOf(name string) *vec.Type {
candidates:
	for _, candidate := range folderTypes {
		seen := false
		for _, v := range f.values[name] {
			if v.text == HiveNull {
				continue
			}
			if seen = true; !candidate.pattern.MatchString(v.text) || textform.Parse(vec.New(candidate.t), []byte(v.text), nil) != nil {
				continue candidates
			}
		}
		if seen {
			return candidate.t
		}
	}
	return vec.TextType
}

func (f *folders) parse(column vec.Field) (err error) {
	for path, v := range f.values[column.Name] {
		if v.value, err = f.naming.parse(column, v.text); err != nil {
			return sqlerr.New(sqlerr.From(err).Code, "folder %q, %w", path, err)
		}
	}
	return nil
}
