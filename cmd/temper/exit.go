package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/verify"
)

// exitCode is the error that a command returns when it has already printed its result. Any other error is printed, and
// mapped to a code by exitCodeOf.
type exitCode int

const (
	exitClean exitCode = iota
	exitFound
	exitFailure
	exitUndecided
)

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

func exitCodeOf(err error) exitCode {
	if errors.Is(err, verify.ErrBudget) || errors.Is(err, context.Canceled) {
		return exitUndecided
	}
	return exitFailure
}

// reportCode returns the exit code for a report. failOn is the lowest severity that does not exit 0. An interrupted run
// never exits 0.
func reportCode(ctx context.Context, r *finding.Report, failOn finding.Severity) exitCode {
	switch {
	case r.Count(finding.Error) > 0, failOn == finding.Warning && r.Count(finding.Warning) > 0:
		return exitFound
	case failOn != finding.Error && r.Count(finding.Undecided) > 0, ctx.Err() != nil:
		return exitUndecided
	}
	return exitClean
}
