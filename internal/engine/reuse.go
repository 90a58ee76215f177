package engine

import (
	"slices"

	"github.com/rddsql/rddsql/catalog"
	"github.com/rddsql/rddsql/internal/expr"
	"github.com/rddsql/rddsql/planner"
	"github.com/rddsql/rddsql/sql"
)

// planner returns the planner of the statement's own text, which may read caches that it does not name.
func (st *statement) planner() *planner.Planner {
	names := st.names()
	p := st.plannerFor(names, st.env, st.params)
	names.outlines = &outlines{st: st}
	p.Outlines = names.outlines
	if views := slices.Collect(st.version.CachedViews()); len(views) > 0 && (st.params == nil || st.params.Values != nil) {
		names.reads = &reads{}
		p.Caches = func() []planner.Cache { return st.reusable(views, names.reads) }
	}
	return p
}

// reusable returns those of the cached views that hold what their queries would give now, and
// that read nothing which the statement does not.
func (st *statement) reusable(views []*catalog.Table, read *reads) (caches []planner.Cache) {
	for _, view := range views {
		unread := func(oid int64) bool { return !slices.Contains(read.oids, oid) }
		if view.Cache.Pinned != nil || view.Cache.PartitionBy != "" || !st.sharesSettings(view.Cache) || !st.Sees(view) ||
			len(view.Query.Reads) == 0 && !read.files || slices.ContainsFunc(view.Query.Reads, unread) {
			continue
		}
		// A cache that cannot be brought up to date is passed over: the statement may not need the rows at fault.
		plan, own, err := st.planView(view, 1, nil)
		if err != nil || st.unsteadyCall(own) != "" {
			continue
		}
		caches = append(caches, planner.Cache{Plan: plan, Open: func() catalog.Relation {
			if relation, err := st.relation(view, 0); err == nil {
				return relation
			}
			return nil
		}})
	}
	return caches
}

// sharesSettings reports whether the settings that affect values are those of a cache.
func (st *statement) sharesSettings(cache *catalog.Cache) bool {
	return cache.TimeZone == st.zoneName() && cache.Style == st.config.Style
}

func (st *statement) zoneName() string {
	name, _ := st.config.Get("TimeZone") // it always exists
	return name
}

// unsteadyCall returns the name of a function that some view calls, whose value may differ
// between statements although its arguments do not, or "".
func (st *statement) unsteadyCall(read *reads) (name string) {
	for _, view := range read.views {
		sql.Walk(view.parsed, func(node sql.Node) bool {
			if call, ok := node.(*sql.Call); ok && name == "" && st.unsteady(call) {
				name = call.Name.String()
			}
			return name == ""
		})
	}
	return name
}

func (st *statement) unsteady(call *sql.Call) bool {
	name := call.Name.Last().Name
	return name == "age" && len(call.Args) == 1 || slices.ContainsFunc(st.engine.functions.Load().Lookup(name), func(f *expr.Function) bool {
		return f.Volatility == expr.Volatile || f.Volatility == expr.Stable && (len(f.Args) == len(f.Defaults) || slices.Contains(systemFunctions(), f))
	})
}
