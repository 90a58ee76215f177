package engine

import (
	"github.com/rddsql/rddsql/catalog"
	"github.com/rddsql/rddsql/internal/source"
)

// outlines implements planner.Outlines, for the uncached tables of files that one plan scans.
type outlines struct {
	st *statement
	// pending holds the outlines that were given, by their snapshots' keys, and order those keys.
	pending map[snapshotKey]*catalog.Outline
	order   []snapshotKey
	// narrowed is nil until List.
	narrowed map[snapshotKey]*source.Snapshot
}

// relation returns the outline or the narrowed files of a table, or nil if it is to be read whole.
func (o *outlines) relation(table *catalog.Table) catalog.Relation {
	if o == nil || table.Files == nil || table.Cache != nil || o.st.engine.cluster != nil {
		return nil
	}
	spec := specOf(table)
	key := keyOf(spec)
	if snapshot := o.narrowed[key]; snapshot != nil {
		return catalog.FromFiles(table.Name, snapshot)
	}
	if o.narrowed != nil || !o.st.engine.files.MayNarrow(spec) {
		return nil
	}
	if o.pending == nil {
		o.pending = map[snapshotKey]*catalog.Outline{}
	}
	if o.pending[key] == nil {
		o.pending[key], o.order = catalog.NewOutline(table.Name, spec), append(o.order, key)
	}
	return o.pending[key]
}

func (o *outlines) Pending() bool { return o.narrowed == nil && len(o.pending) > 0 }

func (o *outlines) List(narrow bool) error {
	o.narrowed = map[snapshotKey]*source.Snapshot{}
	for i := 0; narrow && i < len(o.order); i++ {
		key := o.order[i]
		known, whole := o.st.resolved.Load(key) // a statement sees one version of a table
		snapshot, _ := known.(*source.Snapshot)
		if !whole {
			var err error
			if snapshot, err = o.st.engine.files.Narrowed(o.st.ctx, o.pending[key].Spec, o.pending[key].Wanted); err != nil {
				return err
			}
			o.narrowed[key] = snapshot
		}
		// A column that the outline lacked may change what a name means, and with it what is wanted.
		narrow = !snapshot.HasUndeclared()
	}
	if !narrow {
		clear(o.narrowed)
	}
	for _, key := range o.order {
		if snapshot := o.narrowed[key]; snapshot != nil {
			o.st.passNotices(snapshot)
		}
	}
	return nil
}
