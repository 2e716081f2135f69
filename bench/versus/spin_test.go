package main

import (
	"errors"
	"os/exec"
	"testing"

	"github.com/temper/temper/bench/promela"
	"github.com/temper/temper/bench/spin"
	"github.com/temper/temper/internal/checker/engine/enginetest"
)

func needSpin(t *testing.T) {
	t.Helper()
	for _, program := range []string{"spin", "gcc"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("needs %s", program)
		}
	}
}

func TestSpinCountsWhatTheNaiveWalkCounts(t *testing.T) {
	needSpin(t)
	for seed, left := uint64(0), 4; left > 0; seed++ {
		sample := enginetest.RandomSample(seed, 400)
		text, err := promela.Text(sample.System)
		if sample.StateCount() < 50 || errors.Is(err, promela.ErrTooLarge) {
			continue
		}
		left--
		states := uint64(sample.StateCount()) + promela.ExtraStates
		pan, err := buildChecker(t.Context(), t.TempDir(), text, spinFlags{gcc: spin.PlainSearch}, states)
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		if !pan.hasStateCount(states) || pan.hasStateCount(states+1) {
			t.Errorf("seed %d: Spin counts %v states, want %d", seed, pan.states, states)
		}
	}
}
