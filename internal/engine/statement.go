package engine

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/rddsql/rddsql/catalog"
	"github.com/rddsql/rddsql/internal/engine/settings"
	"github.com/rddsql/rddsql/internal/expr"
	"github.com/rddsql/rddsql/internal/expr/textform"
	"github.com/rddsql/rddsql/internal/sqlerr"
	"github.com/rddsql/rddsql/internal/system"
	"github.com/rddsql/rddsql/planner"
	"github.com/rddsql/rddsql/sql"
)

// statement is one attempt at a statement, and all that is fixed for it: the catalog's version,
// the settings, now(), and each table's files from when it is first named.
type statement struct {
	*Session
	ctx     context.Context
	txn     *catalog.Txn
	version catalog.Version
	config  *settings.Settings
	env     *expr.Env
	params  *planner.Params
	purpose purpose
	// altering is the definition that ALTER TABLE is filling with rows, and has yet to store.
	altering *catalog.Definition

	// resolved holds the relation of each *catalog.Table, and the snapshot of each snapshotKey.
	resolved sync.Map
}

func (s *Session) newStatement(ctx context.Context) *statement {
	st := &statement{Session: s, ctx: ctx, version: s.engine.catalog.Latest(), config: s.currentSettings()}
	now := time.Now()
	if s.tx != nil {
		if now = s.tx.start; s.tx.txn != nil {
			st.version = s.tx.txn.Version()
		}
	}
	st.env = st.newEnv(st.config.Zone, st.config.Style, now, 0)
	return st
}

func (st *statement) newEnv(zone *time.Location, style textform.Style, now time.Time, seed uint64) *expr.Env {
	env := expr.NewEnv(zone, now, seed)
	env.Session, env.Objects, env.Style = system.Statement(st), st, style
	return env
}

// aside returns a statement at the same version that sends no notices and fills no caches, for
// work that may be done in a task.
func (st *statement) aside(ctx context.Context) *statement {
	return &statement{Session: st.Session, ctx: ctx, version: st.version, config: st.config, env: st.env}
}

func (st *statement) plannerFor(names *resolver, env *expr.Env, params *planner.Params) *planner.Planner {
	return &planner.Planner{Catalog: names, Functions: st.engine.functions.Load(), Env: env, Params: params, Options: st.config.Planner}
}

// put and remove change the catalog, in a way that the rest of the statement sees.
func (st *statement) put(table *catalog.Table) error {
	err := st.txn.Put(st.ctx, table)
	st.version, st.hasTemp = st.txn.Version(), st.hasTemp || table.Temporary
	return err
}

func (st *statement) remove(table *catalog.Table) error {
	err := st.txn.Drop(st.ctx, table)
	st.version = st.txn.Version()
	return err
}

// The rest implements system.Statement.

func (st *statement) Version() catalog.Version { return st.version }

func (st *statement) Sees(table *catalog.Table) bool {
	return !table.Temporary || table.Schema == st.tempSchema
}

func (st *statement) SearchPath() []string {
	var path []string
	for _, schema := range st.config.SearchPath {
		if schema == "$user" && !system.IsSchema(st.client.User) {
			schema = st.client.User
		}
		if st.version.Schema(schema) != nil || system.IsSchema(schema) {
			path = append(path, schema)
		}
	}
	return path
}

func (st *statement) Find(name sql.Name) *catalog.Table {
	table, _ := st.names().find(name)
	return table
}

func (st *statement) Columns(table *catalog.Table) ([]catalog.Column, error) {
	fields, err := st.aside(context.WithoutCancel(st.ctx)).fieldsOf(table)
	return catalog.ColumnsOf(fields), err
}

func (st *statement) Cached(table *catalog.Table) (*catalog.Cached, error) {
	if there, err := st.aside(context.WithoutCancel(st.ctx)).onCluster(table, 0); there != nil || err != nil {
		return nil, sqlerr.Unsupported("the partitions of %q are Spark's, and cannot be reached from here", table.Name)
	}
	cached, err := st.aside(context.WithoutCancel(st.ctx)).cached(table, 0)
	if err != nil {
		return st.engine.catalog.LastCached(table), err
	}
	return cached, nil
}

func (st *statement) Setting(name string) (string, error) { return st.currentSettings().Get(name) }

func (st *statement) SetSetting(name, value string, local bool) error {
	return st.change(name, value, local)
}

// Self describes the session.
func (s *Session) Self() system.Activity {
	s.mu.Lock()
	defer s.mu.Unlock()
	activity := s.activity
	activity.Application, _ = s.settings.current.Get("application_name") // it always exists
	return activity
}

func (st *statement) Sessions() []system.Activity {
	st.engine.mu.Lock()
	defer st.engine.mu.Unlock()
	var all []system.Activity
	for _, id := range slices.Sorted(maps.Keys(st.engine.sessions)) {
		all = append(all, st.engine.sessions[id].Self())
	}
	return all
}

func (st *statement) DisconnectSession(id int32) bool {
	st.engine.mu.Lock()
	defer st.engine.mu.Unlock()
	session := st.engine.sessions[id]
	if session == nil || session.client.Disconnect == nil {
		return false
	}
	session.client.Disconnect()
	return true
}

func (st *statement) CancelSession(id int32) bool {
	st.engine.mu.Lock()
	defer st.engine.mu.Unlock()
	session := st.engine.sessions[id]
	if session != nil {
		session.Cancel()
	}
	return session != nil
}
