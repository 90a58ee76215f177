package stream

// Distrust has every split read as if its survey had found something amiss.
func (f *file[D, S]) Distrust() {
	for _, s := range f.Surveys {
		s.Repaired = true
	}
}

// CountCheckers returns the number of Checkers made from now on. A scan makes one to screen a split.
func (f *file[D, S]) CountCheckers() *int {
	counter := &checkerCounter[D, S]{Syntax: f.table.syntax}
	f.table.syntax = counter
	return &counter.made
}

type checkerCounter[D, S any] struct {
	Syntax[D, S]
	made int
}

func (c *checkerCounter[D, S]) NewChecker(dialect D) Checker[S] {
	c.made++
	return c.Syntax.NewChecker(dialect)
}
