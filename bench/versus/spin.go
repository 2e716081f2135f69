package main

import (
	"bytes"
	"context"
	"fmt"
	"math/bits"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"

	"github.com/temper/temper/bench/process"
	"github.com/temper/temper/bench/spin"
)

// spinFlags is one way to build and run Spin's checker. None of them hashes with loss.
type spinFlags struct{ gcc, pan string }

var flagSets = map[string]spinFlags{
	"baseline":  {gcc: "-O2" + spin.PlainSearch},
	"native":    {gcc: "-O3 -march=native" + spin.PlainSearch},
	"bfs":       {gcc: "-O2 -DBFS" + spin.PlainSearch},
	"multicore": {gcc: "-O2 -DBFS_PAR -DNO_HC -DSAFETY -DNOREDUCE -DNOBOUNDCHECK -DNOFAIR", pan: fmt.Sprint("-u", runtime.NumCPU())},
}

var depthReached = regexp.MustCompile(`depth reached (\d+)`)

// checker is a built pan, with arguments under which it finishes.
type checker struct {
	dir    string
	args   []string
	states float64 // as pan prints it, to 8 digits
	output []byte
}

// buildChecker builds pan in dir, and runs it once on a model of about so many states. Later runs get no more stack
// than that one needed.
func buildChecker(ctx context.Context, dir, model string, flags spinFlags, states uint64) (*checker, error) {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return nil, err
	}
	if err := spin.Build(ctx, dir, model, flags.gcc); err != nil {
		return nil, err
	}
	slots := bits.Len64(states) + 2 // a small model need not pay for a large table
	slots = min(slots, max(24, slots-2))
	const extraDepth = 1000
	c := &checker{dir: dir, args: append(strings.Fields(flags.pan), "-n", "-E", fmt.Sprint("-w", slots), fmt.Sprint("-m", states+extraDepth))}
	first, err := c.run(ctx)
	if err != nil {
		return nil, err
	}
	if bytes.Contains(first.Output, []byte("max search depth too small")) || bytes.Contains(first.Output, []byte("Search not completed")) {
		return nil, fmt.Errorf("pan did not finish within what temper's %d states need:\n%s", states, first.Output)
	}
	if reached := depthReached.FindSubmatch(first.Output); reached != nil {
		depth, err := strconv.Atoi(string(reached[1]))
		if err != nil {
			return nil, err
		}
		c.args[len(c.args)-1] = fmt.Sprint("-m", depth+extraDepth)
	}
	c.output = first.Output
	c.states, err = spin.Stored(first.Output)
	return c, err
}

func (c *checker) run(ctx context.Context) (process.Measure, error) {
	return process.Run(ctx, c.dir, filepath.Join(c.dir, "pan"), c.args...)
}

// hasStateCount reports whether pan found that many states, to the 8 digits that it prints.
func (c *checker) hasStateCount(states uint64) bool {
	return fmt.Sprintf("%.8g", c.states) == fmt.Sprintf("%.8g", float64(states))
}
