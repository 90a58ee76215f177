package join

import (
	"slices"

	"github.com/rddsql/rddsql/internal/exec"
	"github.com/rddsql/rddsql/internal/expr"
	"github.com/rddsql/rddsql/internal/sqlerr"
	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/internal/vec/keys"
	"github.com/rddsql/rddsql/rdd"
)

// outcome is what is known of a probe row so far.
type outcome uint8

const (
	unmatched outcome = iota
	matched
	unknown // no match, but a Mark join's test was NULL for some row
)

var errManyRows = sqlerr.New(sqlerr.CardinalityViolation, "more than one row returned by a subquery used as an expression")

// prober turns matches into the rows that the kind of join returns, for one task.
type prober struct {
	*Build
	task         *rdd.Task
	probeColumns exec.Layout
	emit         exec.Emit
	output       *pairColumns

	matches, unknowns, nullUnknowns *matcher

	table *table
	// hit says which rows of the table have matched or, if hitsKeys, which of its keys.
	hit      []bool
	hitsKeys bool

	outcomes       []outcome
	rows, partners []uint32
}

func newProber(t *rdd.Task, b *Build, probe exec.Layout, emit exec.Emit) (p *prober, err error) {
	p = &prober{Build: b, task: t, probeColumns: probe, emit: emit, output: newPairColumns(b.Output, probe, b.columns)}
	p.hitsKeys = (b.Kind == BuildSemi || b.Kind == BuildAnti) && len(b.Residual) == 0 && !b.Env.Plain
	p.matches, err = newMatcher(t, b, probe, slices.Concat(b.Keys, b.TestKeys), slices.Concat(b.Residual, b.TestResidual))
	if err != nil || !b.hasTest() {
		return p, err
	}
	testIsNull := append(slices.Clip(b.Residual), expr.IsNull(&expr.And{Terms: conditions(b.TestKeys, b.TestResidual)}))
	if p.unknowns, err = newMatcher(t, b, probe, b.Keys, testIsNull); err != nil {
		return nil, err
	}
	p.nullUnknowns, err = newMatcher(t, b, probe, b.Keys, testIsNull)
	return p, err
}

// probe joins an input with a table that holds the whole build side.
func (p *prober) probe(tab *table, input exec.Input) error {
	if tab.rows.N == 0 && p.Kind.DropsUnmatchedProbe() {
		return nil
	}
	p.use(tab)
	inOrder := p.Kind == Single || p.Kind == ProbeOuter && tab.matches.unique
	err := input(func(b *vec.Batch) error {
		p.outcomes = vec.Extend(p.outcomes[:0], b.N)
		if inOrder {
			return p.emitWithPartners(b)
		}
		if err := p.match(b, p.outcomes); err != nil {
			return err
		}
		return p.emitProbeRows(b, p.outcomes)
	})
	if err != nil {
		return err
	}
	return p.emitBuildRows()
}

func (p *prober) use(tab *table) {
	p.table = tab
	p.matches.use(tab, tab.matches)
	if p.hasTest() {
		p.unknowns.use(tab, tab.unknowns)
		p.nullUnknowns.use(tab, tab.nullUnknowns)
	}
	if p.Kind.TracksBuild() {
		p.hit = vec.Extend(p.hit[:0], tab.rows.N)
	}
}

// match emits the pairs of a batch, if the kind returns pairs, and notes what matched.
func (p *prober) match(b *vec.Batch, outcomes []outcome) error {
	switch {
	case p.needsOnlyKeys():
		for row, number := range p.matches.find(b) {
			outcomes[row] |= outcome(vec.Bit(number != keys.Absent))
		}
		return nil
	case p.hitsKeys:
		for _, number := range p.matches.find(b) {
			if number != keys.Absent {
				p.hit[number] = true
			}
		}
		return nil
	}
	var settled func(row uint32) bool
	if p.Kind >= ProbeSemi && p.Kind <= Mark {
		settled = func(row uint32) bool { return outcomes[row] == matched }
	}
	err := p.matches.match(b, vec.AllRows(b.N), settled, func(found pairs) error {
		if err := p.note(found, outcomes); err != nil || !p.Kind.returnsPairs() {
			return err
		}
		if p.table.matches.unique && len(found.probe) == b.N {
			found.probe = nil // every row once, so the probe side's columns pass as they are
		}
		p.output.fillProbe(b, found.probe)
		p.output.fillBuild(p.table, found.build)
		return p.send()
	})
	if err != nil || !p.hasTest() {
		return err
	}
	return p.findUnknowns(b, outcomes)
}

func (p *prober) note(found pairs, outcomes []outcome) error {
	if p.Kind.TracksBuild() {
		for _, row := range found.build {
			p.hit[row] = true
		}
	}
	if p.Kind.DropsUnmatchedProbe() && p.Kind != ProbeSemi {
		return nil
	}
	for _, row := range found.probe {
		if p.Kind == Single && outcomes[row] == matched {
			return errManyRows
		}
		outcomes[row] = matched
	}
	return nil
}

// findUnknowns looks for a NULL test among the rows that have no true one. An equality is NULL
// only if one side is, so a probe row without NULLs need try only the table's rows that have some.
func (p *prober) findUnknowns(b *vec.Batch, outcomes []outcome) error {
	testColumns, _ := keyColumns(p.TestKeys)
	hasNull := rowsWithNull(b, p.probeColumns.Positions(testColumns))
	for _, m := range []*matcher{p.unknowns, p.nullUnknowns} {
		p.rows = p.rows[:0]
		for row, o := range outcomes {
			if triesAll := hasNull[row] || len(p.TestResidual) > 0; o == unmatched && triesAll == (m == p.unknowns) {
				p.rows = append(p.rows, uint32(row))
			}
		}
		if len(p.rows) == 0 || m.index.keys.Len() == 0 {
			continue
		}
		err := m.match(b, p.rows, func(row uint32) bool { return outcomes[row] == unknown }, func(found pairs) error {
			for _, row := range found.probe {
				outcomes[row] = unknown
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
