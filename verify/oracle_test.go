package verify_test

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/checker/engine/enginetest"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/testutil/oracle"
	"github.com/temper/temper/internal/testutil/specgen"
	"github.com/temper/temper/internal/testutil/spectest"
	"github.com/temper/temper/spec"
	"github.com/temper/temper/verify"
)

// propertyConfig is read from the environment; CONTRIBUTING.md lists the variables.
type propertyConfig struct {
	firstSeed, seedCount, jobCount, oracleBudget int
	mix                                          specgen.Mix
	outputDirectory                              string
	// failOn holds the categories that fail the test.
	failOn []oracle.Category
	z3     string
	// timeout, unless it is 0, limits the verifier on each seed, so that a long run covers more seeds.
	timeout time.Duration
}

func readPropertyConfig(t *testing.T) propertyConfig {
	t.Helper()
	readInt := func(name string, defaultValue int) int {
		n, err := strconv.Atoi(cmp.Or(os.Getenv(name), strconv.Itoa(defaultValue)))
		if err != nil || n < 0 {
			t.Fatalf("%s must be an integer >= 0", name)
		}
		return n
	}
	mix, err := specgen.ParseMix(os.Getenv("TEMPER_FEATURES"))
	if err != nil {
		t.Fatal(err)
	}
	seedCount := 60
	if testing.Short() {
		seedCount = 8
	}
	config := propertyConfig{
		firstSeed: readInt("TEMPER_FIRST_SEED", 1), seedCount: readInt("TEMPER_SEEDS", seedCount), jobCount: max(readInt("TEMPER_JOBS", 1), 1),
		oracleBudget: readInt("TEMPER_ORACLE_BUDGET", 5000), mix: mix, outputDirectory: os.Getenv("TEMPER_OUTPUT_DIRECTORY"),
		z3: cmp.Or(os.Getenv("TEMPER_Z3"), "no-such-solver"), timeout: time.Duration(readInt("TEMPER_TIMEOUT_MS", 0)) * time.Millisecond,
	}
	for name := range strings.SplitSeq(cmp.Or(os.Getenv("TEMPER_FAIL_ON"), "false pass,false alarm,long trace"), ",") {
		config.failOn = append(config.failOn, oracle.Category(name))
	}
	return config
}

// options returns the options of a seed. One seed in ten is verified with asynchronous delivery.
func (c propertyConfig) options(seed int) verify.Options {
	options := verify.Options{Threads: 1, MaxStates: 100_000, Z3: c.z3, Timeout: c.timeout}
	if seed%10 == 0 {
		options.Delivery = finding.AsyncDelivery
	}
	return options
}

// propertyStats counts checks and disagreements, by a label.
type propertyStats struct {
	sync.Mutex
	counts                     map[string]int
	checkCount, undecidedCount int
}

func (s *propertyStats) add(report *finding.Report, disagreements []oracle.Disagreement) {
	s.Lock()
	defer s.Unlock()
	for _, check := range report.Checks {
		s.counts[check.Kind+" "+string(check.Result)]++
		// A reaction to a type that is not loaded is undecided by definition.
		if slices.ContainsFunc(report.Findings, func(f finding.Finding) bool {
			return f.Rule == "unknown-target" && f.Entity == check.Entity && f.Name == check.Name
		}) {
			continue
		}
		if s.checkCount++; check.Result == finding.Inconclusive {
			s.undecidedCount++
		}
	}
	for _, d := range disagreements {
		s.counts[string(d.Category)+": "+d.Rule]++
	}
}

func TestVerifierAgreesWithTheOracle(t *testing.T) {
	t.Parallel()
	config, stats := readPropertyConfig(t), &propertyStats{counts: map[string]int{}}
	var group errgroup.Group
	group.SetLimit(config.jobCount)
	for seed := config.firstSeed; seed < config.firstSeed+config.seedCount; seed++ {
		group.Go(func() error { return checkSeed(t, config, seed, stats) })
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
	for _, label := range slices.Sorted(maps.Keys(stats.counts)) {
		t.Logf("%7d %s", stats.counts[label], label)
	}
	t.Logf("%d seeds: %d of %d checks are undecided (%.2f%%)",
		config.seedCount, stats.undecidedCount, stats.checkCount, 100*float64(stats.undecidedCount)/float64(max(stats.checkCount, 1)))
	if config.seedCount >= 50 && config.timeout == 0 && 10*stats.undecidedCount > stats.checkCount {
		t.Error("more than 10% of the checks are undecided, so agreement means little")
	}
}

// slowSeedDuration is the time from which a seed is logged, as an input to profile.
const slowSeedDuration = 10 * time.Second

func checkSeed(t *testing.T, config propertyConfig, seed int, stats *propertyStats) error {
	generated, options := specgen.Generate(uint64(seed), config.mix), config.options(seed)
	set, err := spec.Load(spec.Dir{FS: generated.Files})
	if err != nil {
		return err
	}
	var problems []string
	func() {
		defer func() {
			if cause := recover(); cause != nil {
				problems = append(problems, fmt.Sprintf("panic: %v\n%s", cause, debug.Stack()))
			}
		}()
		start := time.Now()
		report, err := verify.Run(t.Context(), set, options)
		if elapsed := time.Since(start); elapsed > slowSeedDuration {
			t.Logf("seed %d is slow: %v", seed, elapsed.Round(time.Second))
		}
		if err != nil {
			problems = append(problems, err.Error())
			return
		}
		program := ir.Compile(set)
		if options.Delivery == finding.AsyncDelivery {
			program = program.WithAsyncDelivery()
		}
		disagreements := oracle.Explore(program, oracle.Options{Budget: config.oracleBudget, Seed: uint64(seed)}).Compare(report)
		stats.add(report, disagreements)
		for _, d := range disagreements {
			if slices.Contains(config.failOn, d.Category) {
				problems = append(problems, d.String())
			}
		}
		for _, check := range report.Checks {
			if check.Result == finding.Inconclusive && slices.Contains(config.failOn, oracle.Category(finding.Inconclusive)) {
				problems = append(problems, fmt.Sprintf("undecided: %s %s.%s", check.Kind, check.Entity, check.Name))
			}
		}
	}()
	if problems == nil {
		return nil
	}
	text := fmt.Sprintf("seed %d, features %v, delivery %q:\n%s\n", seed, generated.Features, options.Delivery, strings.Join(problems, "\n"))
	t.Error(text)
	if config.outputDirectory == "" {
		return nil
	}
	directory := filepath.Join(config.outputDirectory, strconv.Itoa(seed))
	generated.Files["problems.txt"] = &fstest.MapFile{Data: []byte(text)}
	return errors.Join(os.RemoveAll(directory), os.CopyFS(directory, generated.Files))
}

func TestThreadCountChangesNoReport(t *testing.T) {
	t.Parallel()
	config := readPropertyConfig(t)
	for seed := config.firstSeed; seed < config.firstSeed+config.seedCount/3; seed++ {
		set, options := spectest.Load(t, specgen.Generate(uint64(seed), config.mix).Files), config.options(seed)
		want, err1 := verify.Run(t.Context(), set, options)
		options.Threads = 4
		got, err2 := verify.Run(t.Context(), set, options)
		if err1 != nil || err2 != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("seed %d: four threads change the report (errors: %v, %v)", seed, err1, err2)
		}
	}
}

// Each of these seeds has shown a fault: a false pass, a false alarm, a panic, a long trace or a query with no end.
func TestVerifierAgreesWithTheOracleOnPastFailures(t *testing.T) {
	t.Parallel()
	config, stats := readPropertyConfig(t), &propertyStats{counts: map[string]int{}}
	seeds := []int{5, 142, 170, 373, 1344, 1525, 1994, 2334, 2505, 2855, 7077, 7287, 10342, 10719, 10983, 11363, 10525, 20666, 21897, 24373, 34553, 34650, 39587, 39737, 43859, 44554, 44941}
	for _, seed := range seeds[:enginetest.SeedCount(uint64(len(seeds)))] {
		if err := checkSeed(t, config, seed, stats); err != nil {
			t.Fatal(err)
		}
	}
}
