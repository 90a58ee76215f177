package exec

import (
	"cmp"
	"slices"
	"time"

	"github.com/rddsql/rddsql/internal/expr"
	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/rdd"
)

const (
	// One chunk in sampleInterval is timed, after which the tests are put in order again.
	sampleInterval = 32
	// A key filter that passes more than this share of rows costs more than it saves the join, so
	// it runs only on the samples.
	uselessPassRate = 0.85
)

// selector carries out a Selection for one task: it narrows each chunk's rows by one test after
// another, and only then reads the columns that it returns.
type selector struct {
	task      *rdd.Task
	batchRows int
	emit      Emit

	// The first movable tests cannot fail, so their order is ours to choose.
	tests   []*measuredTest
	movable int
	chunks  int

	output  []int
	scratch []vec.Vector // one for each input column
	rows    []uint32
	batch   vec.Batch
}

// test narrows rows, which may be nil for all, to those that pass. The result is in out, which
// has room for the chunk and may be rows itself, or else is rows.
type test interface {
	apply(c chunk, rows, out []uint32) ([]uint32, error)
}

type measuredTest struct {
	test
	optional      bool
	offered, kept float64
	elapsed       time.Duration
}

// record adds a sample, and halves the weight of the earlier ones.
func (m *measuredTest) record(elapsed time.Duration, offered, kept int) {
	if threshold, ok := m.test.(*thresholdTest); ok && threshold.unset() {
		offered, kept = 0, 0 // it passes every row for now, which says nothing of its use
	}
	m.elapsed, m.offered, m.kept = m.elapsed/2+elapsed, m.offered/2+float64(offered), m.kept/2+float64(kept)
}

// cost is the time that the test takes for each row that it removes.
func (m *measuredTest) cost() float64 { return float64(m.elapsed) / (m.offered - m.kept + 1) }

func (m *measuredTest) useless() bool { return m.optional && m.kept > uselessPassRate*m.offered }

func newSelector(t *rdd.Task, spec Selection, emit Emit, within ...*rangeTest) (*selector, error) {
	s := &selector{
		task: t, batchRows: spec.BatchRows, emit: emit,
		output: spec.Columns.Positions(spec.Output), scratch: make([]vec.Vector, len(spec.Columns)),
	}
	s.batch.Columns = make([]*vec.Vector, len(s.output))
	var ranges []*rangeTest
	others := spec.Conjuncts
	if !spec.Env.Plain {
		ranges, others = splitRanges(spec.Conjuncts, spec.Columns)
	}
	for _, r := range append(within, ranges...) {
		r.scratch = &s.scratch[r.column]
		s.tests = append(s.tests, &measuredTest{test: r})
	}
	for _, filter := range spec.KeyFilters {
		column := spec.Columns.Index(filter.Column.ID)
		hint, err := filter.newTest(t, intTest{column: column, scratch: &s.scratch[column]})
		if err != nil {
			return nil, err
		}
		if hint != nil {
			s.tests = append(s.tests, &measuredTest{test: hint, optional: !filter.Always})
		}
	}
	var fixed []*measuredTest
	for _, conjunct := range others {
		p, err := newPredicateTest(t, spec, conjunct, s.scratch)
		if err != nil {
			return nil, err
		}
		if expr.CanFail(conjunct) || expr.IsVolatile(conjunct) {
			fixed = append(fixed, &measuredTest{test: p})
		} else {
			s.tests = append(s.tests, &measuredTest{test: p})
		}
	}
	if !spec.Env.Plain {
		s.movable = len(s.tests)
	}
	s.tests = append(s.tests, fixed...)
	return s, nil
}

func (s *selector) push(c chunk) error {
	if err := s.task.Check(); err != nil {
		return err
	}
	rows, err := s.selectRows(c)
	if err != nil {
		return err
	}
	if s.batch.N = countRows(c, rows); s.batch.N == 0 {
		return nil
	}
	for i, column := range s.output {
		s.batch.Columns[i] = c.read(column, rows, &s.scratch[column])
	}
	return s.batch.Emit(s.batchRows, s.emit)
}

func countRows(c chunk, rows []uint32) int {
	if rows == nil {
		return c.Rows()
	}
	return len(rows)
}

func (s *selector) selectRows(c chunk) (rows []uint32, err error) {
	if len(s.tests) == 0 || c.Rows() == 0 {
		return nil, nil
	}
	s.rows = vec.Resize(s.rows, c.Rows())
	// The first chunk is never the sample: it pays for dictionaries and cold caches.
	s.chunks++
	sampled := s.chunks%sampleInterval == 2
	if sampled {
		defer s.reorder()
	}
	for _, t := range s.tests {
		if !sampled && t.useless() {
			continue
		}
		offered := countRows(c, rows)
		var start time.Time
		if sampled {
			start = time.Now()
		}
		if rows, err = t.apply(c, rows, s.rows); err != nil {
			return nil, err
		}
		kept := countRows(c, rows)
		if sampled {
			t.record(time.Since(start), offered, kept)
		}
		if kept == 0 {
			break
		}
		if kept == c.Rows() {
			rows = nil
		}
	}
	return rows, nil
}

func (s *selector) reorder() {
	slices.SortStableFunc(s.tests[:s.movable], func(a, b *measuredTest) int { return cmp.Compare(a.cost(), b.cost()) })
}

// narrow writes to out the given positions of rows.
func narrow(c chunk, rows, positions, out []uint32) []uint32 {
	if countRows(c, rows) == c.Rows() {
		return out[:copy(out, positions)]
	}
	vec.GatherSlice(out, rows, positions)
	return out[:len(positions)]
}
