package main

import (
	"context"
	"errors"
	"math/bits"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing/fstest"

	"github.com/temper/temper/bench/bounded"
	"github.com/temper/temper/bench/family"
	"github.com/temper/temper/bench/promela"
	"github.com/temper/temper/internal/checker/engine"
	"github.com/temper/temper/internal/checker/engine/bfs"
	"github.com/temper/temper/verify/search"
)

// familyMaxCount is the bound at which a family's own Promela has temper's count.
const familyMaxCount = 3

// subject is a spec directory, and the bound on its counters.
type subject struct {
	title, dir    string
	maxCount      int64
	familyPromela string // the family's own Promela model, if it has one
}

// prepareSubject takes a spec directory as it is, and writes a family or a single file under work.
func prepareSubject(workDirectory, name string) (*subject, error) {
	path, digits, numbered := strings.Cut(name, ":")
	number, err := strconv.Atoi(digits)
	if numbered && err != nil {
		return nil, err
	}
	s := &subject{title: strings.TrimSuffix(filepath.Base(path), ".ioa.toml"), dir: filepath.Join(workDirectory, "specs"), maxCount: familyMaxCount}
	if numbered && slices.ContainsFunc(family.All, func(f family.Family) bool { return f.Name == path }) {
		files, err := family.Files(path, number, family.Options{})
		if err != nil {
			return nil, err
		}
		if s.title += " " + digits; files[family.SpinModel] != nil {
			s.familyPromela = string(files[family.SpinModel].Data)
		}
		return s, os.CopyFS(s.dir, files)
	}
	if numbered {
		s.title, s.maxCount = s.title+", counts to "+digits, int64(number)
	}
	if !strings.HasSuffix(path, ".ioa.toml") {
		s.dir = path
		return s, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return s, os.CopyFS(s.dir, fstest.MapFS{filepath.Base(path): {Data: text}})
}

// component is one model for Spin.
type component struct {
	promela     string
	states      uint64 // that the explicit engine counts
	extraStates uint64 // that Spin counts
	bits        int    // of a state
}

// components returns each component as Promela. A family's own model is preferred, since it is independent of temper.
func (s *subject) components(ctx context.Context) ([]component, error) {
	models, err := bounded.Load(s.dir)
	if err != nil {
		return nil, err
	}
	if len(models) == 0 {
		return nil, errors.New("no spec loads")
	}
	parts := make([]component, len(models))
	for i, m := range models {
		sys, err := m.Finite(ctx, s.maxCount)
		if err != nil {
			return nil, err
		}
		count, err := bfs.Count(ctx, sys, limits(search.DefaultMaxStates))
		if err != nil {
			return nil, err
		}
		part := &parts[i]
		part.promela, part.states = s.familyPromela, count.Uint64()
		for _, size := range sys.Sizes {
			part.bits += bits.Len32(size - 1)
		}
		if s.familyPromela == "" || len(models) > 1 {
			part.extraStates = promela.ExtraStates
			if part.promela, err = promela.Text(sys); err != nil {
				return nil, err
			}
		}
	}
	return parts, nil
}

func limits(states int64) engine.Limits {
	return engine.Limits{States: states, Memory: search.DefaultMaxMemory, Threads: 1}
}
