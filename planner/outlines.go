package planner

import (
	"github.com/rddsql/rddsql/catalog"
	"github.com/rddsql/rddsql/internal/exec"
	"github.com/rddsql/rddsql/internal/expr"
	"github.com/rddsql/rddsql/planner/internal/bind"
	"github.com/rddsql/rddsql/planner/internal/logical"
	"github.com/rddsql/rddsql/planner/internal/rules"
)

// Outlines are the tables of files that a Catalog has put off listing. Which folders to list depends
// on the filters that reach each scan, and the best plan depends on the files that are then found.
// So such a statement is planned twice.
type Outlines interface {
	// Pending reports whether the Catalog has given an outline.
	Pending() bool
	// List makes the Catalog give files from now on: with narrow set, it may leave out those that
	// hold no row which an outline Wanted.
	List(narrow bool) error
}

// listOutlines spends a statement that was bound over outlines on learning what it wants of them.
// One that did not bind may name a column that only a listing can find.
func (p *Planner) listOutlines(draft *bind.Statement, bound bool) error {
	if !bound {
		return p.Outlines.List(false)
	}
	if p.Caches != nil {
		p.Caches() // a cached query lists its tables whole, and the statement must see the same files
	}
	if describing := p.Params != nil && len(p.Params.Types) > 0 && p.Params.Values == nil; !describing {
		if err := rules.Optimize(&draft.Query, p.Env, rules.Options{Disabled: p.Options.Plain}); err != nil {
			return err
		}
		noteWanted(draft.Root)
	}
	return p.Outlines.List(true)
}

func noteWanted(root logical.Node) {
	logical.Walk(root, func(n logical.Node) bool {
		if scan, ok := n.(*logical.Scan); ok {
			if outline, ok := scan.Table.(*catalog.Outline); ok {
				outline.Want(exec.ScanSpec{Selection: exec.Selection{Columns: scan.Read, Conjuncts: scan.Filter}, Ordinals: scan.Ordinals})
			}
		}
		for _, e := range n.Exprs() {
			expr.Walk(*e, func(e expr.Expr) bool {
				if subquery, ok := e.(*logical.Subquery); ok {
					noteWanted(subquery.Plan)
				}
				return true
			})
		}
		return true
	})
}
