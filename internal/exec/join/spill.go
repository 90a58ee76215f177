package join

import (
	"github.com/rddsql/rddsql/internal/exec"
	"github.com/rddsql/rddsql/internal/vec"
)

// maxSpillLevel ends splitting, whatever the hash does.
const maxSpillLevel = 6

// join joins a stored build side of any size, which it may read several times.
func (p *prober) join(build, probe exec.Input, level int) error {
	memory := p.task.Reserve(tableMemory)
	defer memory.Release()
	tab, err := p.load(p.task, build, &loader{memory: memory})
	if err != nil {
		return err
	}
	if tab == nil {
		return p.split(build, probe, level)
	}
	return p.probe(tab, probe)
}

// split writes both inputs to disk by key, and joins each pair of parts on its own.
func (p *prober) split(build, probe exec.Input, level int) error {
	probeKeys, buildKeys := keyColumns(p.Keys)
	builds := exec.NewSpill(p.task, p.columns.Positions(buildKeys), level)
	if err := builds.PushAll(build); err != nil {
		return err
	}
	probes := exec.NewSpill(p.task, p.probeColumns.Positions(probeKeys), level)
	if err := probes.PushAll(probe); err != nil {
		return err
	}
	var total int64
	for _, run := range builds.Runs {
		total += run.Bytes()
	}
	for i, run := range builds.Runs {
		var err error
		if skewed := run.Bytes() > total/2; skewed || level == maxSpillLevel {
			err = p.joinInPieces(run.Each, probes.Runs[i].Each)
		} else {
			err = p.join(run.Each, probes.Runs[i].Each, level+1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// joinInPieces is for a build side that no hash can split, because its rows share a key or there
// are no keys. It reads the whole probe side once for each piece that fits, remembers a byte for
// each probe row in between, and reads it once more to emit the rows that stand alone.
func (p *prober) joinInPieces(build, probe exec.Input) error {
	var outcomes []outcome
	outcomeMemory := p.task.Reserve("a join's record of matched rows")
	defer outcomeMemory.Release()
	eachProbeBatch := func(visit func(*vec.Batch, []outcome) error) error {
		seen := 0
		return probe(exec.Checked(p.task, func(b *vec.Batch) error {
			seen += b.N
			outcomes = vec.Extend(outcomes, seen)
			if err := outcomeMemory.Resize(int64(cap(outcomes))); err != nil {
				return err
			}
			return visit(b, outcomes[seen-b.N:seen])
		}))
	}
	piece := loader{memory: p.task.Reserve(tableMemory)}
	joinPiece := func() error {
		tab, err := p.newTable(p.task, &piece)
		if err != nil {
			return err
		}
		p.use(tab)
		if err := eachProbeBatch(p.match); err != nil {
			return err
		}
		defer piece.memory.Release()
		piece = loader{memory: piece.memory}
		return p.emitBuildRows()
	}
	err := build(func(b *vec.Batch) error {
		if piece.tryAdd(b) {
			return nil
		}
		piece.add(b)
		return joinPiece()
	})
	if err == nil && piece.rows > 0 {
		err = joinPiece()
	}
	if err != nil {
		return err
	}
	return eachProbeBatch(p.emitProbeRows)
}
