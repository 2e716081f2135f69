// Reach measures temper on models that are too large for explicit search, and prints Markdown tables. It needs Linux,
// and for -grow spin and gcc.
//
//	go run ./reach [flags] [FAMILY:SIZE | DIR[,DIR]...]...
package main

import (
	"context"
	"flag"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/temper/temper/bench/family"
	"github.com/temper/temper/bench/process"
)

var (
	grow  = flag.String("grow", "", "`families`, with commas, to grow for as long as they finish, instead of the models")
	limit = flag.Duration("limit", 10*time.Second, "the time that one run may take")
)

var headlineModels = []string{"pipeline:100", "checklist:200", "hub:100", "ring:100", "random:15"}

func main() { process.Main(measureAll) }

func measureAll(ctx context.Context, workDirectory string) (err error) {
	b := bench{workDirectory: workDirectory}
	if b.temper, err = process.BuildTemper(ctx, workDirectory); err != nil {
		return err
	}
	names, row := flag.Args(), b.modelRows
	if len(names) == 0 {
		names = headlineModels
	}
	if *grow != "" {
		names, row = strings.Split(*grow, ","), b.growthRow
		fmt.Println("| Family | Largest size | States | explore, s | explore, MB | States that Spin visits | Times Spin's |")
		fmt.Println("|---|--:|--:|--:|--:|--:|--:|")
	} else {
		fmt.Println("| Model | States | explore, CPU s | explore, MB | Verdict | verify, s | verify, CPU s | verify, MB |")
		fmt.Println("|---|--:|--:|--:|---|--:|--:|--:|")
	}
	for _, name := range names {
		if err := row(ctx, name); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// modelRows prints the row of some directories, or those of a family as it is, shuffled, and with a bug.
func (b bench) modelRows(ctx context.Context, name string) error {
	kind, digits, _ := strings.Cut(name, ":")
	size, err := strconv.Atoi(digits)
	if err != nil {
		var titles []string
		dirs := strings.Split(name, ",")
		for _, dir := range dirs {
			titles = append(titles, filepath.Base(dir))
		}
		return b.modelRow(ctx, strings.Join(titles, " and "), dirs...)
	}
	for _, variant := range []struct {
		title   string
		options family.Options
	}{{"", family.Options{}}, {", shuffled", family.Options{Shuffle: true}}, {", shuffled, with a bug", family.Options{Shuffle: true, Bug: true}}} {
		dir, err := b.write(kind, size, variant.options)
		if err != nil {
			return err
		}
		if err := b.modelRow(ctx, kind+" "+digits+variant.title, dir); err != nil {
			return err
		}
	}
	return nil
}

func (b bench) modelRow(ctx context.Context, title string, dirs ...string) error {
	states, explored, err := b.explore(ctx, dirs...)
	if err != nil {
		return err
	}
	verdict, verified, err := b.verify(ctx, dirs...)
	if err != nil {
		return err
	}
	count := "not finished"
	if states != nil {
		count = states.Text('g', 3)
	}
	fmt.Printf("| %s | %s | %.2f | %.0f | %s | %.2f | %.2f | %.0f |\n", title, count,
		explored.CPUSeconds, explored.Megabytes, verdict, verified.Seconds, verified.CPUSeconds, verified.Megabytes)
	return nil
}
