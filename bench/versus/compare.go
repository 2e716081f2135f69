package main

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"log"
	"math"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/temper/temper/bench/process"
)

var (
	headlineModels = []string{"checklist:20", "pipeline:5"}
	otherModels    = []string{"hub:7", "ring:7", "tracks:16", "versus/testdata/counters.ioa.toml:110"}
	// In the corpus, each with a bound on its counters that gives it millions of states.
	realModels = []string{
		"tables/katagami-commons/art_style.ioa.toml:16",
		"tables/katagami-commons/writing_style.ioa.toml:16",
		"tables/katagami-curation/curator_agent.ioa.toml:8",
	}
)

func compareAll(ctx context.Context, workDirectory string, names []string) error {
	sets := strings.Split(*spinNames, ",")
	if *others {
		names = slices.Concat(otherModels, inCorpus(realModels), names)
	} else if len(names) == 0 {
		names = headlineModels
	}
	if *rounds < 1 || slices.ContainsFunc(sets, func(set string) bool { return flagSets[set] == spinFlags{} }) {
		return errors.New("-runs must be positive and -spin must name flag sets: see -help")
	}
	temper, err := process.BuildTemper(ctx, workDirectory)
	if err != nil {
		return err
	}

	fmt.Println("| Model | States | Bits | Spin's flags | Spin, s | Spin, MB | verify, s | verify, MB | verify, times faster | explore, s | explore, MB | explore, times faster | Share of memory | 2 threads over 1 | CPU time, Spin over 1 thread |")
	fmt.Println("|---|--:|--:|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|")
	logSum, minRatio := 0.0, math.Inf(1)
	for i, name := range names {
		ratio, err := compare(ctx, temper, filepath.Join(workDirectory, fmt.Sprint(i)), name, sets)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		logSum, minRatio = logSum+math.Log(ratio), min(minRatio, ratio)
	}
	fmt.Printf("\nAgainst Spin's fastest flags on each model, explore is %.1fx as the geometric mean, %.1fx at worst.\n", math.Exp(logSum/float64(len(names))), minRatio)
	return nil
}

func inCorpus(names []string) (paths []string) {
	if _, err := os.Stat(*corpus); err != nil {
		log.Printf("the real entities are left out: %v", err)
		return nil
	}
	for _, name := range names {
		paths = append(paths, filepath.Join(*corpus, name))
	}
	return paths
}

// compare prints a model's rows, and returns how many times faster explore is than the fastest of Spin's flag sets.
func compare(ctx context.Context, temper, workDirectory, name string, sets []string) (float64, error) {
	s, err := prepareSubject(workDirectory, name)
	if err != nil {
		return 0, err
	}
	parts, err := s.components(ctx)
	if err != nil {
		return 0, err
	}
	programs := []program{s.explore(temper), s.explore(temper, "--threads", "1"), s.explore(temper, "--threads", "2"), s.verify(temper)}
	product, states, width := big.NewInt(1), uint64(0), 0
	for _, part := range parts {
		product.Mul(product, new(big.Int).SetUint64(part.states))
		states, width = states+part.states, max(width, part.bits)
	}
	if err := expectCount(ctx, programs[0], product); err != nil {
		return 0, err
	}
	for _, set := range sets {
		pans, err := buildCheckers(ctx, filepath.Join(workDirectory, set), parts, flagSets[set])
		if err != nil {
			return 0, fmt.Errorf("%s: %w", set, err)
		}
		programs = append(programs, sequence(pans))
	}
	medians, err := measureInterleaved(ctx, *rounds, programs)
	if err != nil {
		return 0, err
	}
	ours, one, two, verified, minRatio := medians[0], medians[1], medians[2], medians[3], math.Inf(1)
	for i, spin := range medians[4:] {
		fmt.Printf("| %s | %d | %d | %s | %.2f | %.0f | %.3f | %.0f | %.1f | %.3f | %.0f | %.1f | %.2f | %.2f | %.1f |\n", s.title, states, width, sets[i],
			spin.Seconds, spin.Megabytes, verified.Seconds, verified.Megabytes, spin.Seconds/verified.Seconds, ours.Seconds, ours.Megabytes,
			spin.Seconds/ours.Seconds, ours.Megabytes/spin.Megabytes, one.Seconds/two.Seconds, spin.CPUSeconds/one.CPUSeconds)
		minRatio = min(minRatio, spin.Seconds/ours.Seconds)
	}
	return minRatio, nil
}

func (s *subject) explore(temper string, flags ...string) program {
	args := append([]string{"explore", s.dir, "--max-count", fmt.Sprint(s.maxCount), "--engine", "bfs", "--format", "json"}, flags...)
	return func(ctx context.Context) (process.Measure, error) { return process.Run(ctx, "", temper, args...) }
}

// verify returns `temper verify`, which must decide every check.
func (s *subject) verify(temper string) program {
	return func(ctx context.Context) (process.Measure, error) {
		report, measure, err := process.Verify(ctx, temper, "--specs-dir", s.dir)
		if err == nil && slices.ContainsFunc(report.Findings, func(f process.Finding) bool { return f.Rule == "undecided" }) {
			err = errors.New("temper verify leaves a check undecided")
		}
		return measure, err
	}
}

func expectCount(ctx context.Context, explore program, want *big.Int) error {
	m, err := explore(ctx)
	if err != nil {
		return err
	}
	var reply struct {
		States string `json:"states"`
	}
	if err := json.Unmarshal(m.Output, &reply); err != nil {
		return err
	}
	if reply.States != want.String() {
		return fmt.Errorf("temper counts %s states, but the models for Spin have %v", reply.States, want)
	}
	return nil
}

func buildCheckers(ctx context.Context, workDirectory string, parts []component, flags spinFlags) ([]program, error) {
	var pans []program
	for i, part := range parts {
		pan, err := buildChecker(ctx, filepath.Join(workDirectory, fmt.Sprint(i)), part.promela, flags, part.states)
		if err != nil {
			return nil, err
		}
		if !pan.hasStateCount(part.states + part.extraStates) {
			return nil, fmt.Errorf("temper counts %d states, but Spin %.0f", part.states, pan.states-float64(part.extraStates))
		}
		pans = append(pans, pan.run)
	}
	return pans, nil
}
