package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/temper/temper/bench/bounded"
	"github.com/temper/temper/bench/promela"
	"github.com/temper/temper/bench/spin"
	"github.com/temper/temper/internal/checker/engine"
	"github.com/temper/temper/internal/checker/engine/bfs"
	"github.com/temper/temper/internal/checker/engine/symbolic"
)

// quickBuildFlags compile quickly.
var quickBuildFlags = spinFlags{gcc: "-O0 -DVECTORSZ=4096" + spin.PlainSearch}

// audit is the running totals of comparing temper's counts with Spin's.
type audit struct {
	out           io.Writer
	workDirectory string
	searched      map[string]*checker // by Promela: many real specs are copies of each other

	counts, skipped, disagreements int
}

func checkAll(ctx context.Context, workDirectory string, names []string) (err error) {
	if len(names) == 0 {
		if names, err = corpusDirs(); err != nil {
			return err
		}
	}
	a := &audit{out: os.Stdout, workDirectory: workDirectory, searched: map[string]*checker{}}
	for i, name := range names {
		a.printf("%s\n", name)
		s, err := prepareSubject(filepath.Join(workDirectory, fmt.Sprint(i)), name)
		if err == nil {
			err = a.checkSubject(ctx, s)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	a.printf("\nSpin confirms %d counts. Models skipped: %d.\n", a.counts, a.skipped)
	if a.disagreements > 0 {
		return fmt.Errorf("disagreements: %d", a.disagreements)
	}
	return nil
}

func corpusDirs() (dirs []string, err error) {
	files, err := filepath.Glob(filepath.Join(*corpus, "*", "*", "*.ioa.toml"))
	for _, file := range files {
		if dir := filepath.Dir(file); len(dirs) == 0 || dirs[len(dirs)-1] != dir {
			dirs = append(dirs, dir)
		}
	}
	if err == nil && len(dirs) == 0 {
		err = fmt.Errorf("%s has no specs: name some, or give -corpus", *corpus)
	}
	return dirs, err
}

func (a *audit) printf(format string, args ...any) { _, _ = fmt.Fprintf(a.out, format, args...) }

func (a *audit) checkSubject(ctx context.Context, s *subject) error {
	models, err := bounded.Load(s.dir)
	if err != nil {
		return err
	}
	for _, m := range models {
		if err := a.checkModel(ctx, &m, s.maxCount); errors.Is(err, engine.ErrStateLimit) || errors.Is(err, promela.ErrTooLarge) {
			a.skipped++
			a.printf("  %s: skipped: %v\n", m.Name, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (a *audit) checkModel(ctx context.Context, m *bounded.Model, maxCount int64) error {
	sys, err := m.Finite(ctx, maxCount)
	if err != nil {
		return err
	}
	count, err := bfs.Count(ctx, sys, limits(*maxStates))
	if err != nil {
		return err
	}
	text, err := promela.Text(sys)
	if err != nil {
		return err
	}
	if a.searched[text] == nil {
		if a.searched[text], err = buildChecker(ctx, filepath.Join(a.workDirectory, "pan"), text, quickBuildFlags, count.Uint64()); err != nil {
			return err
		}
	}
	diagram, err := symbolic.Explore(ctx, sys, limits(*maxStates))
	if err != nil {
		return err
	}
	pan, levels := a.searched[text], bfs.Explore(ctx, sys, limits(*maxStates), nil)
	a.printf("  %s: %v states\n", m.Name, count)
	if pan.hasStateCount(count.Uint64()+promela.ExtraStates) && diagram.Count().Cmp(count) == 0 && levels.Count().Cmp(count) == 0 {
		a.counts++
	} else {
		a.disagreements++
		a.printf("    DISAGREE: Spin counts %.0f, the search by levels %v, the diagrams %v\n", pan.states-promela.ExtraStates, levels.Count(), diagram.Count())
	}
	return nil
}
