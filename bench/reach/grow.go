package main

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"os"
	"path/filepath"

	"github.com/temper/temper/bench/family"
	"github.com/temper/temper/bench/process"
	"github.com/temper/temper/bench/spin"
)

const (
	firstSize = 4
	// Spin gets the first model with more states than this, which it cannot finish. A larger one would only slow it.
	spinStateLimit = 1e9
)

// growthRow grows a family by a quarter at a time, until temper fails to count its states within the limit.
func (b bench) growthRow(ctx context.Context, name string) error {
	var (
		largest       int
		states        *big.Float
		explored      process.Measure
		spinDirectory string
	)
	for size := firstSize; ; size += size / 4 {
		dir, err := b.write(name, size, family.Options{})
		if err != nil {
			return err
		}
		count, m, err := b.explore(ctx, dir)
		if err != nil {
			return err
		}
		if count == nil || m.Seconds > limit.Seconds() {
			break
		}
		largest, states, explored = size, count, m
		if spinDirectory == "" && count.Cmp(big.NewFloat(spinStateLimit)) > 0 {
			spinDirectory = dir
		}
	}
	if spinDirectory == "" {
		return errors.New("no size that is beyond Spin was finished")
	}
	model, err := os.ReadFile(filepath.Join(spinDirectory, family.SpinModel))
	if err != nil {
		return err
	}
	visited, err := spin.Visits(ctx, spinDirectory, string(model), *limit)
	if err != nil {
		return err
	}
	fmt.Printf("| %s | %d | %.3g | %.1f | %.0f | %.3g | %.3g |\n", name, largest, states,
		explored.Seconds, explored.Megabytes, visited, new(big.Float).Quo(states, big.NewFloat(visited)))
	return nil
}
