package specgen

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing/fstest"
)

// Feature is a group of constructs.
type Feature string

// The features. Statuses, bools, invariants and triggers through `field` and `same_id` are always used.
const (
	Counters    Feature = "counters"
	Large       Feature = "large" // constants that are too large to count to in a short trace
	Ints        Feature = "ints"
	Strings     Feature = "strings"
	Lists       Feature = "lists"
	ListsOfIDs  Feature = "id-lists"
	Refs        Feature = "refs"    // `ref` variables and parameters
	Related     Feature = "related" // related fields, and T[params.p]
	Aggregates  Feature = "aggregates"
	Ledger      Feature = "ledger"
	Mutex       Feature = "mutex"
	Senders     Feature = "senders"
	Refusals    Feature = "refusals" // drop_ok, liveness = "required" and rollback
	Creation    Feature = "creation" // spawn, create, create_if_missing and static
	Async       Feature = "async"
	Timers      Feature = "timers"
	Calls       Feature = "calls"
	Liveness    Feature = "liveness"
	Eventually  Feature = "eventually"
	Constraints Feature = "constraints" // keys, field invariants and cross-invariants
	Strict      Feature = "strict"      // strict_action_params, constraints on parameters, `source` and `as`
	Outside     Feature = "outside"     // types that are not loaded, and 'Deleted'
)

// probabilities holds how often a seed enables each feature, in percent.
var probabilities = map[Feature]int{
	Counters: 55, Large: 6, Ints: 12, Strings: 25, Lists: 15, ListsOfIDs: 12, Refs: 18, Related: 35, Aggregates: 35, Ledger: 22, Mutex: 15,
	Senders: 45, Refusals: 50, Creation: 25, Async: 18, Timers: 22, Calls: 18, Liveness: 45, Eventually: 22, Constraints: 12,
	Strict: 12, Outside: 12,
}

// Mix restricts the features of generated sets. The zero value allows each with its default probability.
type Mix map[Feature]bool

// ParseMix reads a list that is separated by commas. A feature is always enabled if it is listed, and never if it is
// listed after a "-". The item "only" disables all that are not listed.
func ParseMix(text string) (Mix, error) {
	mix := Mix{}
	items := strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' })
	for feature := range probabilities {
		if slices.Contains(items, "only") {
			mix[feature] = false
		}
	}
	for _, item := range items {
		name, disabled := strings.CutPrefix(item, "-")
		if _, known := probabilities[Feature(name)]; known {
			mix[Feature(name)] = !disabled
		} else if item != "only" {
			return nil, fmt.Errorf("unknown feature %q; the features are %v", name, slices.Sorted(maps.Keys(probabilities)))
		}
	}
	return mix, nil
}

// Set is a generated spec set.
type Set struct {
	Files    fstest.MapFS
	Features []Feature // those that the seed enabled
}

var (
	typeNames   = []string{"Alpha", "Beta", "Gamma"}
	stateNames  = []string{"A", "B", "C"}
	actionNames = []string{"Go", "Do", "Be", "Up"}
)

const unloadedType = "Remote"

type generator struct {
	*rand.Rand
	features        []Feature
	entities        []*entity
	crossInvariants []string
}

// Generate returns the set of a seed. It loads with no error.
func Generate(seed uint64, mix Mix) Set {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 1))}
	for _, feature := range slices.Sorted(maps.Keys(probabilities)) {
		drawn := g.IntN(100) < probabilities[feature]
		if enabled, fixed := mix[feature]; enabled || drawn && !fixed {
			g.features = append(g.features, feature)
		}
	}
	typeCount := pick(g, 1, 1, 2, 2, 2, 2, 3)
	if g.hasProtocol() {
		typeCount = 2
	}
	for _, name := range typeNames[:typeCount] {
		g.entities = append(g.entities, &entity{generator: g, name: name})
	}
	// Each pass needs the result of the one before it for every type.
	for _, pass := range []func(*entity){
		(*entity).declareVariables, (*entity).generateActions, (*entity).generateReactions, (*entity).generatePendingWork,
		(*entity).generateClaims, (*entity).generateConstraints,
	} {
		for _, e := range g.entities {
			pass(e)
		}
	}
	if g.has(Ledger) {
		g.addLedger(g.entities[0], g.entities[1])
	}
	if g.has(Mutex) && (!g.has(Ledger) || mix[Mutex]) { // both together are too large to search in depth
		g.addMutex(g.entities[0], g.entities[1])
	}
	set := Set{Files: fstest.MapFS{}, Features: g.features}
	for _, e := range g.entities {
		set.Files[strings.ToLower(e.name)+".ioa.toml"] = &fstest.MapFile{Data: []byte(e.format())}
	}
	if g.crossInvariants != nil {
		set.Files["cross-invariants.toml"] = &fstest.MapFile{Data: []byte(strings.Join(g.crossInvariants, "\n"))}
	}
	return set
}

func pick[T any](g *generator, options ...T) T { return options[g.IntN(len(options))] }

func (g *generator) pickText(options ...string) string { return pick(g, options...) }
func (g *generator) has(feature Feature) bool          { return slices.Contains(g.features, feature) }
func (g *generator) oneIn(n int) bool                  { return g.IntN(n) == 0 }
func (g *generator) pickState() string                 { return pick(g, stateNames...) }

// uses reports whether to use a feature at a point where, if it is enabled, one set in n does.
func (g *generator) uses(feature Feature, n int) bool { return g.has(feature) && g.oneIn(n) }

func (g *generator) pickStates() []string {
	return slices.Compact(slices.Sorted(slices.Values([]string{g.pickState(), g.pickState()})))
}

// formatNumber scales a small constant.
func (g *generator) formatNumber(n int) string {
	const largeUnit = 9
	if g.has(Large) {
		n *= largeUnit
	}
	return strconv.Itoa(n)
}
