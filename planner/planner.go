// Package planner turns statements into RDDs in three steps: it binds names and types, rewrites
// the logical plan by rules, and lowers the result to operators.
//
// It is a layer of the engine, and none of it is for other programs: its API is made of internal
// types, and may change in any release. A program gets a query as an RDD from rddsql.Dataset.
package planner

import (
	"github.com/rddsql/rddsql/catalog"
	"github.com/rddsql/rddsql/internal/expr"
	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/planner/internal/bind"
	"github.com/rddsql/rddsql/planner/internal/reuse"
	"github.com/rddsql/rddsql/sql"
)

type (
	// Catalog resolves the names of one statement, at that statement's snapshot.
	Catalog = bind.Catalog
	// Object is a table or a view.
	Object = bind.Object
	// Target is the table that an INSERT, UPDATE or DELETE changes.
	Target = bind.Target
	// Params are the types and values of $1, $2 and so on.
	Params = bind.Params
)

// Planner plans one statement. Its methods only bind, which is enough to describe a statement.
type Planner struct {
	Catalog   Catalog
	Functions *expr.Table
	Env       *expr.Env
	// Params is nil if the statement has none.
	Params  *Params
	Options Options
	// Caches, if set, is asked after binding for the cached queries that the statement may read
	// without naming them.
	Caches func() []Cache
	// Outlines is set if Catalog may give a catalog.Outline for a table.
	Outlines Outlines
}

// Cache is a cached query, bound at the statement's snapshot.
type Cache struct {
	Plan *Plan
	// Open returns the cached rows, or nil if they cannot be had.
	Open func() catalog.Relation
}

// Options change how a query runs and never what it returns. The zero value is the usual one.
type Options struct {
	// Plain leaves out every rewrite that the plan can run without, and the fast paths of its operators.
	Plain bool
	// BatchRows is the most rows that an operator passes on at once.
	BatchRows int
	// Partitions is the number of partitions after a shuffle.
	Partitions int
}

// Query plans a query.
func (p *Planner) Query(query *sql.Query) (*Plan, error) {
	return p.plan(func() (*bind.Statement, error) { return bind.Query(p.context(), query) })
}

// Summarize plans a query that has a row of statistics for each column of the given one.
func (p *Planner) Summarize(query *sql.Query) (*Plan, error) {
	return p.plan(func() (*bind.Statement, error) { return bind.Summarize(p.context(), query) })
}

// Insert plans the rows to insert: every visible column of the target, then RETURNING. With DO
// UPDATE, the ID of the row that each replaces, or NULL, comes first.
func (p *Planner) Insert(statement *sql.Insert, target Target) (*Plan, error) {
	return p.plan(func() (*bind.Statement, error) { return bind.Insert(p.context(), statement, target) })
}

// Update plans the rows to change: the row's ID, the new value of every visible column, then
// RETURNING. With FROM, an ID may come more than once.
func (p *Planner) Update(statement *sql.Update, target Target) (*Plan, error) {
	return p.plan(func() (*bind.Statement, error) { return bind.Update(p.context(), statement, target) })
}

// Delete plans the rows to delete: the row's ID, then RETURNING. With USING, an ID may come more
// than once.
func (p *Planner) Delete(statement *sql.Delete, target Target) (*Plan, error) {
	return p.plan(func() (*bind.Statement, error) { return bind.Delete(p.context(), statement, target) })
}

// Scalar binds an expression without subqueries or aggregates, such as a default or a check. The
// columns have the IDs 1, 2 and so on. If want is not nil, the result is assigned to that type.
func (p *Planner) Scalar(e sql.Expr, columns []vec.Field, want *vec.Type) (expr.Expr, error) {
	return bind.Scalar(p.context(), e, columns, want)
}

// TypeOf returns the type that a name stands for.
func TypeOf(name *sql.TypeName) (*vec.Type, error) { return bind.TypeOf(name) }

func (p *Planner) context() bind.Context {
	return bind.Context{Catalog: p.Catalog, Functions: p.Functions, Env: p.Env, Params: p.Params}
}

func (p *Planner) plan(bindIt func() (*bind.Statement, error)) (*Plan, error) {
	bound, err := bindIt()
	if p.Outlines != nil && p.Outlines.Pending() {
		if err := p.listOutlines(bound, err == nil); err != nil {
			return nil, err
		}
		bound, err = bindIt()
	}
	if err != nil {
		return nil, err
	}
	if p.Caches != nil {
		var caches []reuse.Cache
		for _, cache := range p.Caches() {
			caches = append(caches, reuse.Cache{Query: &cache.Plan.bound.Query, Open: cache.Open})
		}
		reuse.Rewrite(&bound.Query, caches)
	}
	env := p.Env
	if p.Options.Plain {
		env = new(*env)
		env.Plain = true
	}
	return &Plan{bound: bound, env: env, options: p.Options, again: func() (*Plan, error) { return p.plan(bindIt) }}, nil
}
