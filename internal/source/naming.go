package source

import (
	"iter"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/rddsql/rddsql/internal/format"
	"github.com/rddsql/rddsql/internal/format/cell"
	"github.com/rddsql/rddsql/internal/format/stream"
	"github.com/rddsql/rddsql/internal/vec"
)

// HiveNull is how Hive writes NULL in a folder's name.
const HiveNull = "__HIVE_DEFAULT_PARTITION__"

// naming reads the names of one table's key=value folders. What it says of a folder never depends
// on the others, so it holds whichever of them a listing leaves out.
type naming struct {
	// declared holds the types of the declared columns, and folded their names by lower case.
	declared map[string]*vec.Type
	folded   map[string]string
	rules    *cell.Rules
}

func newNaming(spec Spec) *naming {
	// The other options are about how the files spell their values. The format refuses a bad zone.
	zone := map[string]string{"timeZone": format.NewOptions(spec.Options).String("timeZone", "UTC")}
	n := &naming{declared: map[string]*vec.Type{}, folded: map[string]string{}, rules: cell.NewRules(format.NewOptions(zone), 0)}
	for _, column := range slices.Backward(spec.Columns) {
		n.declared[column.Name], n.folded[strings.ToLower(column.Name)] = column.Type, column.Name
	}
	return n
}

// keysOf gives the columns and values in a path of folders. Where a column repeats, the outermost
// counts, so that what is inside a folder cannot contradict its name.
func (n *naming) keysOf(path string) iter.Seq2[string, string] {
	return func(yield func(name, text string) bool) {
		var seen []string
		for folder := range strings.SplitSeq(path, "/") {
			key, text, found := strings.Cut(folder, "=")
			name := n.columnOf(unescape(key))
			if !found || name == "" || slices.Contains(seen, name) {
				continue
			}
			if seen = append(seen, name); !yield(name, unescape(text)) {
				return
			}
		}
	}
}

// columnOf matches a key with a declared column in any letter case, as the formats do.
func (n *naming) columnOf(key string) string {
	if name, found := n.folded[strings.ToLower(key)]; found && n.declared[key] == nil {
		return name
	}
	return key
}

// declaredIn returns the declared columns that a path of folders gives.
func (n *naming) declaredIn(path string) (names []string) {
	for name := range n.keysOf(path) {
		if n.declared[name] != nil {
			names = append(names, name)
		}
	}
	return names
}

// parse reads a folder's value as it would a field of a file, so nothing is rounded to fit.
func (n *naming) parse(column vec.Field, text string) (*vec.Vector, error) {
	span := vec.Span{Len: uint32(len(text))}
	if text == HiveNull {
		span = cell.Null
	}
	data := append(make([]byte, 0, len(text)+stream.Padding), text...)
	value, faults := cell.NewConverter(column, n.rules, 0).Convert(data, []vec.Span{span}, nil)
	if len(faults) > 0 {
		return nil, faults[0].Err
	}
	return value.Clone(), nil
}

var percentEscape = regexp.MustCompile(`%[0-9A-Fa-f]{2}`)

// unescape undoes %XX and, as Hive does, leaves any other percent sign alone.
func unescape(s string) string {
	return strings.ToValidUTF8(percentEscape.ReplaceAllStringFunc(s, func(escape string) string {
		plain, _ := url.PathUnescape(escape) // the pattern admits only valid escapes
		return plain
	}), "\uFFFD")
}
