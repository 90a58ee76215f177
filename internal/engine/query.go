package engine

import (
	"context"
	"strings"

	"github.com/rddsql/rddsql/internal/exec"
	"github.com/rddsql/rddsql/internal/sqlerr"
	"github.com/rddsql/rddsql/internal/vec"
	"github.com/rddsql/rddsql/planner"
	"github.com/rddsql/rddsql/rdd"
)

func (st *statement) query(plan *planner.Plan, err error) (*command, error) {
	if err != nil {
		return nil, err
	}
	return &command{columns: plan.Fields(), plan: plan, run: func(ctx context.Context, emit Emit) (string, error) {
		rows, err := st.each(ctx, plan, emit)
		return counted("SELECT", rows), err
	}}, nil
}

// each passes on a plan's rows, in order and on the calling goroutine, and counts them.
func (st *statement) each(ctx context.Context, plan *planner.Plan, emit Emit) (rows int64, err error) {
	if ctx.Value(analysisKey{}) != nil {
		plan.NoteEstimates()
	} else if constant, err := plan.Constant(); err != nil {
		return 0, err
	} else if constant != nil {
		return int64(constant.N), constant.Emit(vec.BatchRows, emit)
	}
	data, err := st.lower(ctx, plan)
	if err != nil {
		return 0, err
	}
	err = rdd.Each(ctx, data, exec.BatchCodec, func(batch *vec.Batch) (bool, error) {
		rows += int64(batch.N)
		return true, batch.Emit(batch.N, emit)
	})
	if rows == 0 {
		if patient := secondTry(plan, err); patient != nil {
			return st.each(ctx, patient, emit)
		}
	}
	return rows, err
}

// secondTry returns the plan to run in place of one that ended with err, or nil if err stands.
func secondTry(plan *planner.Plan, err error) *planner.Plan {
	if err == nil || !isDataError(err) {
		return nil
	}
	patient, err := plan.Patient()
	if err != nil {
		return nil
	}
	return patient
}

// isDataError reports whether err comes from the values that an expression or a subquery met.
func isDataError(err error) bool {
	code := sqlerr.From(err).Code
	return code == sqlerr.CardinalityViolation || strings.HasPrefix(string(code), "22")
}
