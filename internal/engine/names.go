package engine

import (
	"slices"
	"strings"

	"github.com/rddsql/rddsql/catalog"
	"github.com/rddsql/rddsql/internal/expr/sqltype"
	"github.com/rddsql/rddsql/internal/sqlerr"
	"github.com/rddsql/rddsql/internal/system"
	"github.com/rddsql/rddsql/sql"
)

// tempAlias names the session's own schema of temporary tables.
const tempAlias = "pg_temp"

// resolver is the planner's Catalog: names, as one search path resolves them.
type resolver struct {
	*statement
	path []string
	// view is the definition of the view whose names these are, if they are a view's.
	view catalog.Query
	// reads, if set, records what is resolved. Named says that the text being planned names it, not a view within.
	reads *reads
	named bool
	// inputs is set while a cached query is planned to be computed.
	inputs *catalog.Inputs
	// outlines is set for the statement's own plan, which alone may leave folders unlisted.
	outlines *outlines
	// depth counts the cached queries that are being planned around this one.
	depth int
}

func (st *statement) names() *resolver {
	return &resolver{statement: st, path: append([]string{st.tempSchema, "pg_catalog"}, st.SearchPath()...), named: true}
}

// within returns the resolver of the names in a view.
func (r *resolver) within(view *catalog.Table) *resolver {
	return &resolver{statement: r.statement, path: view.Query.SearchPath, view: *view.Query, reads: r.reads, inputs: r.inputs, outlines: r.outlines, depth: r.depth}
}

// schemasOf returns the schemas that a name may be in.
func (r *resolver) schemasOf(name sql.Name) []string {
	switch {
	case len(name) == 1:
		return r.path
	case len(name) > 3 || len(name) == 3 && name[0].Name != r.client.Database:
		return nil
	case name[len(name)-2].Name == tempAlias:
		return []string{r.tempSchema}
	}
	return []string{name[len(name)-2].Name}
}

// find returns the user's or the system's table of a name, or neither. An unquoted name with no
// exact match finds a unique one in another letter case.
func (r *resolver) find(name sql.Name) (*catalog.Table, *system.Table) {
	last, schemas := name.Last(), r.schemasOf(name)
	for _, schema := range schemas {
		if table := r.version.Table(schema, last.Name); table != nil && r.Sees(table) {
			return table, nil
		}
		if system.IsSchema(schema) && system.Lookup(schema, last.Name) != nil {
			return nil, system.Lookup(schema, last.Name)
		}
	}
	var alike []*catalog.Table
	for i := 0; i < len(schemas) && !last.Quoted && alike == nil; i++ {
		for table := range r.version.Tables(schemas[i]) {
			if strings.EqualFold(table.Name, last.Name) && r.Sees(table) {
				alike = append(alike, table)
			}
		}
	}
	if len(alike) != 1 {
		return nil, nil
	}
	return alike[0], nil
}

// findAsOf is find, except that a view still finds a table that it reads by the name that it had.
func (r *resolver) findAsOf(name sql.Name) (*catalog.Table, *system.Table) {
	found, virtual := r.find(name)
	if r.view.AsOf == 0 || virtual != nil || found != nil && found.Renames == nil && slices.Contains(r.view.Reads, found.OID) {
		return found, virtual
	}
	last := name.Last()
	for _, schema := range r.schemasOf(name) {
		for table := range r.version.Tables(schema) {
			then := table.Renames.NameAt(r.view.AsOf, table.Name)
			if (then == last.Name || !last.Quoted && strings.EqualFold(then, last.Name)) && slices.Contains(r.view.Reads, table.OID) {
				return table, nil
			}
		}
	}
	return found, nil
}

// Names implements planner.Catalog.
func (r *resolver) Names() (names []string) {
	for _, schema := range r.path {
		for table := range r.version.Tables(schema) {
			names = append(names, table.Name)
		}
	}
	return names
}

// table returns the user's table or view of a name.
func (st *statement) table(name sql.Name) (*catalog.Table, error) {
	table, virtual := st.names().find(name)
	switch {
	case table != nil:
		return table, nil
	case virtual != nil:
		return nil, sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied: %q is a system table", virtual.Name).At(name.Position())
	}
	return nil, st.hintNearest(sqlerr.New(sqlerr.UndefinedTable, "relation %q does not exist", name.String()).At(name.Position()), name)
}

// hintNearest adds the table whose name is nearest to a missing one.
func (st *statement) hintNearest(err *sqlerr.Error, name sql.Name) error {
	if near := sqltype.Nearest(name.Last().Name, st.names().Names()); near != "" {
		return err.WithHint("Perhaps you meant to reference the table %q.", near)
	}
	return err
}

// managedTable returns a table whose rows may be changed.
func (st *statement) managedTable(name sql.Name) (*catalog.Table, error) {
	table, err := st.table(name)
	if err != nil {
		return nil, err
	}
	return table, requireManaged(table)
}

func requireManaged(table *catalog.Table) error {
	switch table.Kind {
	case catalog.View:
		return sqlerr.New(sqlerr.WrongObjectType, "%q is a view, not a table", table.Name)
	case catalog.External:
		return sqlerr.New(sqlerr.WrongObjectType, "table %q is read from files, which statements do not change", table.Name).
			WithHint("Use CREATE TABLE AS for a copy that can be changed, or COPY TO to write a file.")
	default:
		return nil
	}
}

func errNoSchema(name string) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidSchemaName, "schema %q does not exist", name)
}

// define returns the start of the definition of a new table or view.
func (st *statement) define(name sql.Name, kind catalog.Kind, temporary bool) (*catalog.Definition, error) {
	schemas := st.SearchPath()
	if len(name) > 1 {
		schemas = st.names().schemasOf(name)
	} else if temporary {
		schemas = []string{st.tempSchema}
	}
	switch {
	case len(schemas) == 0 && len(name) > 1:
		return nil, sqlerr.Unsupported("cross-database references are not implemented: %s", name).At(name.Position())
	case len(schemas) == 0:
		return nil, sqlerr.New(sqlerr.InvalidSchemaName, "no schema has been selected to create in").At(name.Position())
	case schemas[0] == st.tempSchema:
		temporary = true
	case system.IsSchema(schemas[0]):
		return nil, sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied to create %q", schemas[0]+"."+name.Last().Name)
	case st.version.Schema(schemas[0]) == nil:
		return nil, errNoSchema(schemas[0]).At(name.Position())
	case temporary:
		return nil, sqlerr.New(sqlerr.InvalidTableDefinition, "cannot create temporary relation in non-temporary schema").At(name.Position())
	}
	return &catalog.Definition{OID: st.engine.catalog.NewOID(), Schema: schemas[0], Name: name.Last().Name, Kind: kind, Temporary: temporary}, nil
}

// indexNamed returns the table in a schema that has an index of this name, and the index's position.
func (st *statement) indexNamed(schema, name string) (*catalog.Table, int) {
	for table := range st.version.Tables(schema) {
		if i := slices.IndexFunc(table.Indexes, func(x catalog.Index) bool { return x.Name == name }); i >= 0 {
			return table, i
		}
	}
	return nil, 0
}

// taken reports whether a schema has a table, a view, an index or a sequence of this name.
func (st *statement) taken(schema, name string) bool {
	indexed, _ := st.indexNamed(schema, name)
	sequence, _ := st.sequenceNamed(schema, name)
	return indexed != nil || sequence != nil || st.version.Table(schema, name) != nil
}

func errExists(name string) error {
	return sqlerr.New(sqlerr.DuplicateTable, "relation %q already exists", name)
}

// columnNamed returns the position of a declared column.
func columnNamed(d *catalog.Definition, id sql.Ident) (int, error) {
	i := slices.IndexFunc(d.Columns, func(c catalog.ColumnDef) bool { return c.Name == id.Name })
	if i < 0 && !id.Quoted {
		i = slices.IndexFunc(d.Columns, func(c catalog.ColumnDef) bool { return strings.EqualFold(c.Name, id.Name) })
	}
	if i < 0 {
		return 0, sqlerr.New(sqlerr.UndefinedColumn, "column %q of relation %q does not exist", id.Name, d.Name).At(id.Position())
	}
	return i, nil
}
