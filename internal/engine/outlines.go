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
	if o.narrowed = map[snapshotKey]*source.Snapshot{}; !narrow {
		return nil
	}
	for _, key := range o.order {
		snapshot, err := o.list(key)
		// A column that an outline lacked may change what a name means, and so what is wanted of any table.
		if err != nil || snapshot.HasUndeclared() {
			clear(o.narrowed)
			return err
		}
	}
	for _, key := range o.order {
		if snapshot := o.narrowed[key]; snapshot != nil {
			o.st.passNotices(snapshot)
		}
	}
	return nil
}

// list narrows a table unless the statement has listed it whole: it must see one version of the files.
func (o *outlines) list(key snapshotKey) (*source.Snapshot, error) {
	if whole, listed := o.st.resolved.Load(key); listed {
		return whole.(*source.Snapshot), nil
	}
	snapshot, err := o.st.engine.files.Narrowed(o.st.ctx, o.pending[key].Spec, o.pending[key].Wanted)
	o.narrowed[key] = snapshot
	return snapshot, err
}
