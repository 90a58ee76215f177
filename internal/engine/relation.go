package engine

import (
	"context"
	"fmt"
	"strings"

	"github.com/rddsql/rddsql/catalog"
	"github.com/rddsql/rddsql/internal/exec"
	"github.com/rddsql/rddsql/internal/expr/textform"
	"github.com/rddsql/rddsql/internal/source"
	"github.com/rddsql/rddsql/internal/sqlerr"
	"github.com/rddsql/rddsql/internal/storage"
	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/planner"
	"github.com/rddsql/rddsql/sql"
)

// maxCacheDepth bounds caches that are built on caches.
const maxCacheDepth = 100

var errCachesTooDeep = sqlerr.New(sqlerr.StatementTooComplex, "caches are built on caches more than %d deep", maxCacheDepth)

// reads is what a query reads.
type reads struct {
	// named holds the tables and views that its own text names.
	named []*catalog.Table
	// The rest is what it finds, expands and scans at any depth.
	oids          []int64
	views         []expandedView
	relations     []catalog.Relation
	system, files bool
}

type expandedView struct {
	*catalog.Query
	parsed *sql.Query
}

// Lookup implements planner.Catalog.
func (r *resolver) Lookup(name sql.Name) (*planner.Object, error) {
	table, virtual := r.findAsOf(name)
	if virtual != nil {
		if r.reads != nil {
			r.reads.system = true
		}
		return &planner.Object{Schema: virtual.Schema, Table: virtual.Relation(r.engine.context, r.statement)}, nil
	}
	if table == nil {
		return nil, nil
	}
	if r.reads != nil {
		if r.reads.oids = append(r.reads.oids, table.OID); r.named {
			r.reads.named = append(r.reads.named, table)
		}
	}
	object := &planner.Object{Schema: table.Schema, PrimaryKey: table.PrimaryKey(), Unseen: table.AddedSince(r.view.AsOf)}
	for i := 0; table.Kind != catalog.View && r.view.AsOf > 0 && i < len(table.Columns); i++ {
		object.Names = append(object.Names, table.Columns[i].Renames.NameAt(r.view.AsOf, table.Columns[i].Name))
	}
	if table.Files != nil {
		object.Declared = vec.TypesOf(table.Fields())
	}
	var err error
	if table.Kind == catalog.View && table.Cache == nil {
		object.Names, object.ViewCatalog = table.Query.Names, r.within(table)
		if object.View, err = sql.ParseQuery(table.Query.SQL); r.reads != nil {
			r.reads.views = append(r.reads.views, expandedView{table.Query, object.View})
		}
		return object, err
	}
	if object.Table = r.outlines.relation(table); object.Table == nil {
		object.Table, err = r.read(r.relation(table, r.depth))
	}
	return object, err
}

// read notes a relation, and returns what the plan should scan.
func (r *resolver) read(relation catalog.Relation, err error) (catalog.Relation, error) {
	if r.reads != nil {
		r.reads.relations = append(r.reads.relations, relation)
	}
	if r.inputs != nil {
		relation = r.inputs.Through(relation)
	}
	return relation, err
}

// OpenFiles implements planner.Catalog.
func (r *resolver) OpenFiles(format string, locations []string, options []sql.Option) (catalog.Relation, error) {
	absolute := make([]string, len(locations))
	given, err := optionMap(options)
	for i := 0; i < len(locations) && err == nil; i++ {
		absolute[i], err = storage.Absolute(locations[i])
	}
	if err != nil {
		return nil, err
	}
	if r.reads != nil {
		r.reads.files = true
	}
	spec := source.Spec{Location: absolute[0], More: absolute[1:], Format: format, Options: given}
	if r.engine.cluster != nil {
		return r.read(r.filesOnCluster(locations[0], spec))
	}
	return r.read(r.filesAt(locations[0], spec))
}

func optionMap(options []sql.Option) (map[string]string, error) {
	values := make(map[string]string, len(options))
	for _, option := range options {
		if _, repeated := values[option.Name]; repeated {
			return nil, sqlerr.New(sqlerr.SyntaxError, "option %q is given more than once", option.Name).At(option.Position())
		}
		if option.List != nil {
			return nil, sqlerr.New(sqlerr.InvalidParameterValue, "option %q does not take a list", option.Name).At(option.Position())
		}
		values[option.Name] = option.Value
	}
	return values, nil
}

// remember returns what the statement found for key the first time that it looked.
func remember[T any](st *statement, key any, look func() (T, error)) (T, error) {
	if known, ok := st.resolved.Load(key); ok {
		return known.(T), nil
	}
	found, err := look()
	if err == nil {
		st.resolved.Store(key, found)
	}
	return found, err
}

func (st *statement) filesAt(name string, spec source.Spec) (catalog.Stored, error) {
	snapshot, err := st.snapshot(spec)
	return catalog.FromFiles(name, snapshot), err
}

// snapshotKey is the text of a source.Spec.
type snapshotKey string

func keyOf(spec source.Spec) snapshotKey { return snapshotKey(fmt.Sprintf("%q", spec)) }

// snapshot returns all the files of a table.
func (st *statement) snapshot(spec source.Spec) (*source.Snapshot, error) {
	return remember(st, keyOf(spec), func() (*source.Snapshot, error) {
		snapshot, err := st.engine.files.Snapshot(st.ctx, spec)
		if err == nil {
			st.passNotices(snapshot)
		}
		return snapshot, err
	})
}

func (st *statement) passNotices(snapshot *source.Snapshot) {
	for i := 0; st.purpose == running && i < len(snapshot.Notices); i++ {
		st.notice(sqlerr.SuccessfulCompletion, "%s", snapshot.Notices[i])
	}
}

// stored returns the rows of a table that is not a view, from where they are stored.
func (st *statement) stored(table *catalog.Table) (catalog.Stored, error) {
	if table.Dataset != nil {
		return table.Dataset, nil
	}
	if table.Files != nil {
		return st.filesAt(table.Name, specOf(table))
	}
	return st.engine.catalog.Managed(st.ctx, table, st.config.PartitionRows)
}

func specOf(table *catalog.Table) source.Spec {
	files, columns := table.Files, table.Fields()
	for i, column := range columns {
		columns[i].Type = column.Type.Unrounded() // readers keep every digit of a time
	}
	return source.Spec{Location: files.Location, Format: files.Format, Options: files.Options, Columns: columns}
}

// relation returns what a query scans for a table or a cached view.
func (st *statement) relation(table *catalog.Table, depth int) (catalog.Relation, error) {
	if there, err := st.onCluster(table, depth); there != nil || err != nil {
		return there, err
	}
	if table.Cache == nil {
		return st.stored(table)
	}
	cached, err := st.cached(table, depth)
	if err == nil && st.purpose == running {
		err = cached.Measure(st.ctx)
	}
	return cached, err
}

func (st *statement) cached(table *catalog.Table, depth int) (*catalog.Cached, error) {
	if depth > maxCacheDepth {
		return nil, errCachesTooDeep
	}
	input := func(context.Context) (*catalog.Input, error) { return st.input(table, depth) }
	if table.Cache.Pinned != nil {
		input = func(ctx context.Context) (*catalog.Input, error) { return st.aside(ctx).input(table, depth) }
	}
	return remember(st, table, func() (*catalog.Cached, error) { return st.engine.catalog.Cached(st.ctx, table, input) })
}

// input returns what a cached table holds at this snapshot.
func (st *statement) input(table *catalog.Table, depth int) (*catalog.Input, error) {
	input, err := st.rowsOf(table, depth)
	if err != nil {
		return nil, err
	}
	return input, input.PartitionBy(table.Cache.PartitionBy)
}

func (st *statement) rowsOf(table *catalog.Table, depth int) (*catalog.Input, error) {
	if table.Kind != catalog.View {
		stored, err := st.stored(table)
		if err != nil {
			return nil, err
		}
		return stored.Input(), nil
	}
	inputs := new(catalog.Inputs)
	plan, read, err := st.planView(table, depth+1, inputs)
	if err != nil {
		return nil, err
	}
	if read.system {
		return nil, sqlerr.Unsupported("a query over system tables cannot be cached").WithHint("Use CREATE TABLE AS for a copy.")
	}
	if usesSequences(read) {
		return nil, sqlerr.Unsupported("a query that uses a sequence cannot be cached").WithHint("Use CREATE TABLE AS for a copy.")
	}
	var recipe strings.Builder
	for _, view := range read.views {
		fmt.Fprintf(&recipe, "%q %q ", view.SQL, view.Names)
	}
	input := &catalog.Input{
		Columns: catalog.ColumnsOf(renamed(plan.Fields(), table.Query.Names)), Recipe: recipe.String(), Reads: read.relations,
		Segments: func() (*catalog.Segments, error) {
			data, err := plan.Lower(st.engine.context)
			if err != nil {
				return nil, err
			}
			return exec.Compress(data), nil
		},
	}
	if !plan.Pipelined() && table.Cache.Pinned == nil {
		err = st.engine.catalog.Keep(table, input, inputs)
	}
	return input, err
}

// planView binds a view by itself. A cached one sees the time, the time zone and the styles of its caching.
func (st *statement) planView(view *catalog.Table, depth int, inputs *catalog.Inputs) (*planner.Plan, *reads, error) {
	query, err := sql.ParseQuery(view.Query.SQL)
	if err != nil {
		return nil, nil, err
	}
	env := st.env
	if cache := view.Cache; cache != nil {
		zone, err := textform.ParseZone(cache.TimeZone)
		if err != nil {
			return nil, nil, err
		}
		env = st.newEnv(zone, cache.Style, cache.Now, cache.Seed)
	}
	names := &resolver{statement: st, path: view.Query.SearchPath, view: *view.Query, reads: &reads{views: []expandedView{{view.Query, query}}}, inputs: inputs, depth: depth}
	plan, err := st.plannerFor(names, env, nil).Query(query)
	return plan, names.reads, unplaced(err)
}

// unplaced drops the position of an error in a stored text, which the client does not have.
func unplaced(err error) error {
	if err == nil {
		return nil
	}
	moved := *sqlerr.From(err)
	moved.Position = 0
	return &moved
}

func renamed(fields []vec.Field, names []string) []vec.Field {
	for i := range min(len(fields), len(names)) {
		fields[i].Name = names[i]
	}
	return fields
}

// fieldsOf returns the columns that a table or view has at this snapshot.
func (st *statement) fieldsOf(table *catalog.Table) ([]vec.Field, error) {
	switch {
	case table.Kind == catalog.View && table.Cache == nil:
		plan, _, err := st.planView(table, 0, nil)
		if err != nil {
			return nil, err
		}
		return renamed(plan.Fields(), table.Query.Names), nil
	case table.Kind != catalog.View && table.Columns != nil || table.Kind == catalog.Managed:
		return table.Fields(), nil
	}
	relation, err := st.relation(table, 0)
	if err != nil {
		return nil, err
	}
	return catalog.VisibleFields(relation.Columns()), nil
}
