// Versus compares temper with Spin. It needs Linux, spin and gcc.
//
//	go run ./versus [flags] [FAMILY:SIZE | PATH[:MAXCOUNT]]...
//
// It times `temper verify` and `temper explore --engine bfs` against Spin's checker, checks that the last two count the
// same states, and prints a Markdown table. Spin searches one record of each type with bounded counters, and `verify`
// decides every check for any number of records. With -check it times nothing, and has Spin confirm the count of each
// model that is small enough. PATH is a spec directory or one spec file.
package main

import (
	"context"
	"flag"

	"github.com/temper/temper/bench/process"
)

var (
	spinNames = flag.String("spin", "baseline", "Spin's flag `sets`, with commas: baseline, native, bfs, multicore")
	rounds    = flag.Int("runs", 3, "timed runs of each program; the median counts")
	others    = flag.Bool("others", false, "run the wider set of models, as well as any that are named")
	checking  = flag.Bool("check", false, "check state counts; with no model named, those of every directory of the corpus")
	maxStates = flag.Int64("max-states", 200_000, "with -check, the largest model that Spin is given")
	corpus    = flag.String("corpus", "../../shared/corpus", "the `directory` of real specs")
)

func main() { process.Main(run) }

func run(ctx context.Context, workDirectory string) error {
	if *checking {
		return checkAll(ctx, workDirectory, flag.Args())
	}
	return compareAll(ctx, workDirectory, flag.Args())
}
