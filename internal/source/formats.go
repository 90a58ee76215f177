package source

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/rddsql/rddsql/internal/format"
	"github.com/rddsql/rddsql/internal/format/csv"
	"github.com/rddsql/rddsql/internal/format/json"
	"github.com/rddsql/rddsql/internal/format/parquet"
	"github.com/rddsql/rddsql/internal/format/stream"
	"github.com/rddsql/rddsql/internal/format/text"
	"github.com/rddsql/rddsql/internal/sqlerr"
	"github.com/rddsql/rddsql/internal/storage"
	"github.com/rddsql/rddsql/internal/vec"
)

var formats = map[string]format.Constructor{
	"parquet": parquet.New,
	"json":    json.New,
	"csv":     csv.New,
	"text":    text.New,
}

// extensions name formats, and may stand for them after USING.
var extensions = map[string]string{
	"parquet": "parquet", "parq": "parquet", "pq": "parquet",
	"json": "json", "jsonl": "json", "ndjson": "json",
	"csv": "csv", "tsv": "csv", "psv": "csv", "tab": "csv",
	"text": "text", "txt": "text", "log": "text",
}

func newFormat(name string, given map[string]string, declared []vec.Field) (format.Format, error) {
	construct, ok := formats[extensions[strings.ToLower(name)]]
	if !ok {
		return nil, sqlerr.Unsupported("unknown file format %q", name).
			WithHint("The formats are %s.", strings.Join(slices.Sorted(maps.Keys(formats)), ", "))
	}
	options := format.NewOptions(given)
	for _, always := range []string{"mergeSchema", "recursiveFileLookup"} {
		if on, _ := options.Bool(always, true); !on {
			options.Fail(always, "cannot be turned off")
		}
	}
	f, err := construct(options, declared)
	if err != nil {
		return nil, err
	}
	return f, options.Err(name)
}

// Guess returns the format of the files at a location: by the first name that has a known
// extension, or else by how the first file starts.
func (f *Files) Guess(ctx context.Context, location string) (string, error) {
	listing, err := f.store.List(ctx, location, nil)
	if err != nil {
		return "", err
	}
	return guess(ctx, f.store, location, listing)
}

func guess(ctx context.Context, store storage.Store, location string, listing []storage.File) (string, error) {
	for _, file := range listing {
		if name := formatOfName(file.Path); name != "" {
			return name, nil
		}
	}
	if name := formatOfName(location); name != "" {
		return name, nil
	}
	for _, file := range listing {
		if file.Size > 0 {
			r, err := storage.Open(ctx, store, file)
			if err != nil {
				return "", err
			}
			defer r.Close()
			head, err := stream.Head(r)
			return formatOfHead(head), err
		}
	}
	return "text", nil
}

// formatOfName looks past up to one other extension, as in "a.csv.gz" and "a.log.1".
func formatOfName(location string) string {
	parts := strings.Split(strings.ToLower(path.Base(location)), ".")[1:]
	for _, extension := range slices.Backward(parts[max(0, len(parts)-2):]) {
		if name, ok := extensions[extension]; ok {
			return name
		}
	}
	return ""
}

const csvName = `"?[\pL_#][\pL\d\p{Sc}_ .()%/#&?'+-]{0,40}"?`

var (
	jsonStart = regexp.MustCompile(`^\x{FEFF}?\s*(\[\s*)?\{\s*["}]`)
	// A CSV file starts with Excel's "sep=" line or with a header.
	csvStart = regexp.MustCompile(`^\x{FEFF}?("?sep=."?|(` + csvName + `)?([,;\t|] ?` + csvName + `)+[,;]?)[\r\n]`)
)

func formatOfHead(head []byte) string {
	switch {
	case bytes.HasPrefix(head, []byte("PAR1")):
		return "parquet"
	case jsonStart.Match(head):
		return "json"
	case csvStart.Match(head):
		return "csv"
	}
	return "text"
}

// FormatNamed returns the usual name of the format that the user named or, if name is empty, of
// the one that the location's extension stands for. A name that it does not know comes back as it is.
func FormatNamed(name, location string) string {
	if name == "" {
		return formatOfName(location)
	}
	return cmp.Or(extensions[strings.ToLower(name)], name)
}
