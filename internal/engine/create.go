package engine

import (
	"context"
	"slices"
	"strings"

	"github.com/rddsql/rddsql/catalog"
	"github.com/rddsql/rddsql/internal/format"
	"github.com/rddsql/rddsql/internal/sqlerr"
	"github.com/rddsql/rddsql/internal/storage"
	"github.com/rddsql/rddsql/internal/system"
	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/planner"
	"github.com/rddsql/rddsql/sql"
)

func (st *statement) createTable(create *sql.CreateTable) (*command, error) {
	external := create.Format != "" || create.Location != ""
	switch {
	case external && create.Query != nil:
		return nil, sqlerr.Unsupported("CREATE TABLE AS cannot write files").WithHint("Use COPY (query) TO 'path', and create a table over that.")
	case !external && create.Options != nil:
		return nil, sqlerr.Unsupported("a managed table takes no options").At(create.Options[0].Position())
	case create.Query != nil && st.purpose == describing:
		_, err := st.planner().Query(create.Query)
		return &command{}, err
	}
	return tagged(func(context.Context) (tag string, err error) {
		d, err := st.define(create.Name, catalog.Managed, create.Temporary)
		if err != nil {
			return "", err
		}
		if proceed, err := st.makeRoom(d, create.OrReplace, create.IfNotExists); !proceed {
			return "CREATE TABLE", err
		}
		if d.OnCommit = create.OnCommit; d.OnCommit != "" && (!d.Temporary || external) {
			return "", sqlerr.New(sqlerr.InvalidTableDefinition, "ON COMMIT can only be used on temporary tables")
		}
		if create.Query != nil {
			return st.createFromQuery(d, create)
		}
		for _, column := range create.Columns {
			if err := st.addColumn(d, column); err != nil {
				return "", err
			}
		}
		if external {
			return "CREATE TABLE", st.createExternal(d, create)
		}
		if err := st.addConstraints(d, create.Constraints); err != nil {
			return "", err
		}
		return "CREATE TABLE", st.putNew(catalog.NewTable(d))
	}), st.writable("CREATE TABLE")
}

// makeRoom reports whether d is to be created. What replaces another object takes over its OID.
func (st *statement) makeRoom(d *catalog.Definition, orReplace, ifNotExists bool) (bool, error) {
	old := st.version.Table(d.Schema, d.Name)
	switch {
	case !st.taken(d.Schema, d.Name):
		return true, nil
	case ifNotExists:
		st.notice(sqlerr.DuplicateTable, "relation %q already exists, skipping", d.Name)
		return false, nil
	case !orReplace || old == nil:
		return false, errExists(d.Name)
	case old.Kind != d.Kind && old.Kind != catalog.External:
		return false, errWrongKind(old, d.Kind == catalog.View)
	}
	d.OID = old.OID
	return true, nil
}

// putNew stores what makeRoom has made room for.
func (st *statement) putNew(table *catalog.Table) error {
	if old := st.version.Table(table.Schema, table.Name); old != nil {
		table.Succeed(old.Definition, st.engine.catalog.NewOID())
	}
	return st.put(table)
}

func errWrongKind(table *catalog.Table, wantView bool) error {
	if wantView {
		return sqlerr.New(sqlerr.WrongObjectType, "%q is not a view", table.Name)
	}
	return sqlerr.New(sqlerr.WrongObjectType, "%q is not a table", table.Name)
}

func appendColumn(d *catalog.Definition, column catalog.ColumnDef) error {
	if slices.ContainsFunc(d.Columns, func(c catalog.ColumnDef) bool { return c.Name == column.Name }) {
		return sqlerr.New(sqlerr.DuplicateColumn, "column %q specified more than once", column.Name)
	}
	if len(d.Columns) == format.MaxColumns {
		return sqlerr.New(sqlerr.TooManyColumns, "tables can have at most %d columns", format.MaxColumns)
	}
	d.Columns = append(d.Columns, column)
	return nil
}

func (st *statement) addColumn(d *catalog.Definition, def *sql.ColumnDef) (err error) {
	if def.Like != nil {
		return st.addLike(d, def.Like)
	}
	column := catalog.ColumnDef{Name: def.Name.Name, NotNull: def.NotNull, Type: serialTypes[def.Type.Name]}
	numbered := column.Type != nil || def.Identity != nil
	if column.Type == nil {
		if column.Type, err = planner.TypeOf(def.Type); err != nil {
			return err
		}
	}
	if numbered {
		sequence, err := sequenceOf(def, column.Type)
		if err != nil {
			return err
		}
		st.number(d, &column, sequence)
	} else if err := st.setDefault(&column, def.Default); err != nil {
		return err
	}
	return appendColumn(d, column)
}

func (st *statement) setDefault(column *catalog.ColumnDef, value *sql.StoredExpr) error {
	if column.Default = ""; value == nil {
		return nil
	}
	column.Default = value.Text
	_, err := st.plannerFor(st.names(), st.env, nil).Scalar(value.Expr, nil, column.Type)
	return err
}

// declareFields gives d the columns of a query, of which the first may be renamed.
func declareFields(d *catalog.Definition, fields []vec.Field, names []string) error {
	if len(names) > len(fields) {
		return sqlerr.New(sqlerr.SyntaxError, "more column names were specified than the query has columns")
	}
	for _, field := range renamed(fields, names) {
		if err := appendColumn(d, catalog.ColumnDef{Name: field.Name, Type: field.Type}); err != nil {
			return err
		}
	}
	return nil
}

func (st *statement) createFromQuery(d *catalog.Definition, create *sql.CreateTable) (string, error) {
	plan, err := st.planner().Query(create.Query)
	if err != nil {
		return "", err
	}
	var names []string
	for _, column := range create.Columns {
		names = append(names, column.Name.Name)
	}
	if err := declareFields(d, plan.Fields(), names); err != nil {
		return "", err
	}
	if create.NoData {
		return "CREATE TABLE AS", st.putNew(catalog.NewTable(d))
	}
	rows := st.txn.NewRows()
	count, err := st.each(st.ctx, plan, rows.Add)
	if err != nil {
		return "", err
	}
	table, err := rows.Table(d)
	if err != nil {
		return "", err
	}
	return counted("SELECT", count), st.putNew(table)
}

func (st *statement) createExternal(d *catalog.Definition, create *sql.CreateTable) error {
	if create.Constraints != nil || d.Checks != nil || d.Indexes != nil || slices.ContainsFunc(d.Columns, func(c catalog.ColumnDef) bool { return c.NotNull || c.Default != "" }) {
		return sqlerr.Unsupported("a table over files cannot have constraints or defaults")
	}
	return st.defineFiles(d, create.Format, create.Location, create.Options)
}

// defineFiles creates a table over files, once they have been listed and their options checked.
func (st *statement) defineFiles(d *catalog.Definition, format, location string, options []sql.Option) (err error) {
	files := &catalog.Files{Format: format}
	if files.Options, err = optionMap(options); err != nil {
		return err
	}
	for name, path := range files.Options {
		if strings.EqualFold(name, "path") {
			if location != "" {
				return sqlerr.New(sqlerr.SyntaxError, "the location is given more than once")
			}
			location = path
			delete(files.Options, name)
		}
	}
	if location == "" {
		return sqlerr.New(sqlerr.InvalidTableDefinition, "a table USING %s needs a LOCATION", format).WithHint("Leave out USING for a managed table.")
	}
	if files.Location, err = storage.Absolute(location); err != nil {
		return err
	}
	if d.Kind, d.Files = catalog.External, files; st.engine.cluster != nil {
		return st.createOnCluster(d)
	}
	if format == "" {
		if files.Format, err = st.engine.files.Guess(st.ctx, files.Location); err != nil {
			return err
		}
	}
	table := catalog.NewTable(d)
	if spec := specOf(table); spec.Columns == nil {
		_, err = st.engine.files.Snapshot(st.ctx, spec)
	} else { // the location and the options are checked without a look into every folder
		_, err = st.engine.files.Narrowed(st.ctx, spec, nil)
	}
	if err != nil {
		return err
	}
	return st.putNew(table)
}

func (st *statement) createView(create *sql.CreateView) error {
	if create.Query != nil {
		view, err := st.defineView(create.Name, create.Columns, create.Query, create.Temporary)
		if err != nil {
			return err
		}
		if proceed, err := st.makeRoom(view, create.OrReplace, create.IfNotExists); !proceed {
			return err
		}
		return st.putView(view)
	}
	d, err := st.define(create.Name, catalog.View, create.Temporary)
	if err != nil {
		return err
	}
	if proceed, err := st.makeRoom(d, create.OrReplace, create.IfNotExists); !proceed {
		return err
	}
	return st.defineFiles(d, create.Format, "", create.Options)
}

// defineView checks a view's query, and notes what it depends on.
func (st *statement) defineView(name sql.Name, columns []sql.Ident, query *sql.Query, temporary bool) (*catalog.Definition, error) {
	names := st.aside(st.ctx).names()
	names.reads = &reads{}
	plan, err := st.plannerFor(names, st.env, nil).Query(query)
	if err != nil {
		return nil, err
	}
	if !temporary && slices.ContainsFunc(names.reads.named, func(t *catalog.Table) bool { return t.Temporary }) {
		st.notice(sqlerr.SuccessfulCompletion, "view %q will be a temporary view", name.Last().Name)
		temporary = true
	}
	d, err := st.define(name, catalog.View, temporary)
	if err != nil {
		return nil, err
	}
	// Only the schemas that it reads stay on its path, so that a later table seldom hides one of its own.
	d.Query = &catalog.Query{SQL: query.SQL(), AsOf: st.engine.catalog.NewOID(), SearchPath: slices.DeleteFunc(names.path, func(schema string) bool {
		return !system.IsSchema(schema) && !slices.ContainsFunc(names.reads.named, func(t *catalog.Table) bool { return t.Schema == schema })
	})}
	for _, table := range names.reads.named {
		d.Query.Reads = append(d.Query.Reads, table.OID)
	}
	for _, column := range columns {
		d.Query.Names = append(d.Query.Names, column.Name)
	}
	return d, declareFields(d, plan.Fields(), d.Query.Names)
}

// putView stores a view, and refuses one that has come to read itself.
func (st *statement) putView(d *catalog.Definition) error {
	view := catalog.NewTable(d)
	if old := st.version.Table(d.Schema, d.Name); old != nil {
		for _, dependent := range append(st.dependents(old), old) {
			if slices.Contains(d.Query.Reads, dependent.OID) {
				return sqlerr.New(sqlerr.InvalidRecursion, "view %q would read itself", d.Name)
			}
		}
		d.Comments = old.Comments
	}
	return st.putNew(view)
}

func (st *statement) createSchema(create *sql.CreateSchema) error {
	switch name := create.Name.Name; {
	case strings.HasPrefix(name, "pg_"):
		return sqlerr.New(sqlerr.ReservedName, "unacceptable schema name %q", name).WithDetail(`The prefix "pg_" is reserved for system schemas.`)
	case st.version.Schema(name) == nil && !system.IsSchema(name):
		return st.put(catalog.NewTable(&catalog.Definition{OID: st.engine.catalog.NewOID(), Schema: name, Kind: catalog.Schema}))
	case create.IfNotExists:
		st.notice(sqlerr.DuplicateSchema, "schema %q already exists, skipping", name)
		return nil
	default:
		return sqlerr.New(sqlerr.DuplicateSchema, "schema %q already exists", name)
	}
}
