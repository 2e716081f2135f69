// Package spin builds Spin's checker, pan, for a model and reads what it prints. It needs spin and gcc.
package spin

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/temper/temper/bench/process"
)

// PlainSearch is the flags for gcc that make pan visit every state, as fast as it can.
const PlainSearch = " -DSAFETY -DNOREDUCE -DNOBOUNDCHECK -DNOFAIR -DNOCOMP"

var statesStored = regexp.MustCompile(`(?m)^\s*([0-9.e+]+) states, stored`)

// Build writes the program pan into dir.
func Build(ctx context.Context, dir, model, gccFlags string) error {
	if err := os.WriteFile(filepath.Join(dir, "model.pml"), []byte(model), 0o600); err != nil {
		return err
	}
	if _, err := process.Run(ctx, dir, "spin", "-a", "-o2", "model.pml"); err != nil {
		return err
	}
	_, err := process.Run(ctx, dir, "gcc", append(strings.Fields(gccFlags), "-w", "-o", "pan", "pan.c")...)
	return err
}

// Stored returns the number of states in pan's output, which gives 8 digits.
func Stored(output []byte) (float64, error) {
	stored := statesStored.FindSubmatch(output)
	if stored == nil {
		return 0, fmt.Errorf("pan gave no count:\n%s", output)
	}
	return strconv.ParseFloat(string(stored[1]), 64)
}

// Visits builds pan in dir, and returns how many states it has stored when it ends or its time is up.
func Visits(ctx context.Context, dir, model string, limit time.Duration) (float64, error) {
	if err := Build(ctx, dir, model, "-O2"+PlainSearch); err != nil {
		return 0, err
	}
	const timedOut = 124
	m, err := process.Run(ctx, dir, "timeout", "-s", "INT", fmt.Sprint(limit.Seconds()), "./pan", "-n", "-E", "-m1100000", "-w24")
	if err != nil && m.ExitCode != timedOut {
		return 0, err
	}
	return Stored(m.Output)
}
