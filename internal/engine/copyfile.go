package engine

import (
	"context"
	"slices"
	"strings"

	"github.com/rddsql/rddsql/internal/exec"
	"github.com/rddsql/rddsql/internal/expr/textform"
	"github.com/rddsql/rddsql/internal/sink"
	"github.com/rddsql/rddsql/internal/source"
	"github.com/rddsql/rddsql/internal/sqlerr"
	"github.com/rddsql/rddsql/internal/storage"
	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/planner"
	"github.com/rddsql/rddsql/rdd"
	"github.com/rddsql/rddsql/sql"
)

// takeOption removes the first option of a name, which is given without underscores.
func takeOption(options []sql.Option, name string) (taken *sql.Option, rest []sql.Option) {
	i := slices.IndexFunc(options, func(o sql.Option) bool { return strings.EqualFold(strings.ReplaceAll(o.Name, "_", ""), name) })
	if i < 0 {
		return nil, options
	}
	return &options[i], slices.Concat(options[:i], options[i+1:])
}

func (st *statement) copyToPath(n *sql.Copy) (*command, error) {
	if err := st.writable("COPY TO"); err != nil {
		return nil, err
	}
	plan, err := st.planner().Query(copied(n))
	if err != nil {
		return nil, err
	}
	spec := sink.Spec{Path: n.Path, Fields: plan.Fields(), Text: &textform.Context{Zone: st.config.Zone}}
	partitionBy, options := takeOption(n.Options, "partitionby")
	if partitionBy != nil {
		if spec.PartitionBy = partitionBy.List; spec.PartitionBy == nil {
			spec.PartitionBy = []string{partitionBy.Value}
		}
	}
	spec.Options, err = optionMap(options)
	return tagged(func(ctx context.Context) (string, error) {
		rows, err := st.writeFiles(ctx, plan, spec)
		return counted("COPY", rows), err
	}), err
}

func (st *statement) writeFiles(ctx context.Context, plan *planner.Plan, spec sink.Spec) (int64, error) {
	data, err := st.lower(ctx, plan)
	if err != nil {
		return 0, err
	}
	rows, err := sink.Write(ctx, st.engine.store, data, spec)
	if patient := secondTry(plan, err); patient != nil { // a write that fails leaves nothing behind
		return st.writeFiles(ctx, patient, spec)
	}
	return rows, err
}

func (st *statement) copyFromPath(n *sql.Copy) (*command, error) {
	var spec source.Spec
	format, options := takeOption(n.Options, "format")
	if format != nil {
		spec.Format = format.Value
	}
	var err error
	if spec.Options, err = optionMap(options); err != nil {
		return nil, err
	}
	if spec.Location, err = storage.Absolute(n.Path); err != nil {
		return nil, err
	}
	return st.load(n, func(ctx context.Context, given []vec.Field, emit Emit) error {
		var err error
		if spec.Format == "" {
			if spec.Format, err = st.engine.files.Guess(ctx, spec.Location); err != nil {
				return err
			}
		}
		if name := source.FormatNamed(spec.Format, ""); name == "parquet" || name == "json" {
			if given, err = st.namedAsInFiles(ctx, spec, given); err != nil {
				return err
			}
		}
		declared := spec
		declared.Columns = given
		snapshot, err := st.snapshot(declared)
		if err != nil {
			return err
		}
		return rdd.Each(ctx, snapshot.Scan(given, nil), exec.BatchCodec, func(batch *vec.Batch) (bool, error) { return true, emit(batch) })
	})
}

// namedAsInFiles returns a table's columns in the letter case that the files give them. It tells
// of the files' other columns, and refuses to load rows of nothing but NULLs.
func (st *statement) namedAsInFiles(ctx context.Context, spec source.Spec, given []vec.Field) ([]vec.Field, error) {
	inferred, err := st.engine.files.Snapshot(ctx, spec)
	if err != nil || inferred.Rows == 0 {
		return given, nil //nolint:nilerr // files whose types conflict may still fit the table's
	}
	var unused []string
	for _, column := range inferred.Columns {
		if !column.Hidden {
			unused = append(unused, column.Name)
		}
	}
	named, matched := slices.Clone(given), make([]bool, len(given))
	for _, same := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
		for i, field := range given {
			if at := slices.IndexFunc(unused, func(name string) bool { return same(name, field.Name) }); at >= 0 && !matched[i] {
				named[i].Name, matched[i] = unused[at], true
				unused = slices.Delete(unused, at, at+1)
			}
		}
	}
	if !slices.Contains(matched, true) {
		return nil, sqlerr.New(sqlerr.UndefinedColumn, "%q has none of the table's columns", spec.Location).
			WithDetail("Its columns are %.500s.", strings.Join(unused, ", ")).WithHint("Use INSERT ... SELECT to load columns by position.")
	}
	if len(unused) > 0 {
		st.notice(sqlerr.SuccessfulCompletion, "these columns of %q are not loaded: %.500s", spec.Location, strings.Join(unused, ", "))
	}
	return named, nil
}
