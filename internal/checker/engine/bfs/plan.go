package bfs

import (
	"maps"
	"math/bits"
	"slices"

	"github.com/temper/temper/internal/checker/mdd"
)

// The most key bits that index the table of one transition, and of a shared table, which should stay in the CPU's
// nearest caches.
const (
	maxTransitionBits = 12
	maxGroupBits      = 9
)

// successorPlan partitions the transitions into groups with a small support, which get a lookup table, and the rest.
type successorPlan struct {
	groups      []transitionGroup
	untabulated []filteredTransition
	cacheCount  int // untabulated transitions with a successorCache
}

type filteredTransition struct {
	splitTransition
	*guardFilter
	writeOnlyMask []uint64 // nil unless it has a successorCache
}

type transitionGroup struct {
	transitions []filteredTransition
	variables   support
	index       []indexPart
}

// indexPart is a field of the key, and its offset in the index of a table.
type indexPart struct {
	field
	offset uint8
}

// support is a set of key variables, and their total width in bits.
type support struct {
	has   map[int32]bool
	width int
}

func (l *layout) width(variable int32) int { return bits.Len64(l.fields[variable].mask) }

func (l *layout) include(set *support, variable int32) {
	if !set.has[variable] && l.width(variable) > 0 {
		set.has[variable] = true
		set.width += l.width(variable)
	}
}

// supportOf returns the key variables that s reads or writes. It stops once they are too wide for a table.
func (l *layout) supportOf(t splitTransition) support {
	variables, seen := support{has: map[int32]bool{}}, map[mdd.Node]bool{}
	for _, variable := range t.keyWrites {
		l.include(&variables, variable)
	}
	var visit func(mdd.Node)
	visit = func(n mdd.Node) {
		if variables.width > maxTransitionBits || l.store.Level(n) >= 2*l.firstLane || seen[n] {
			return
		}
		seen[n] = true
		l.include(&variables, l.store.Level(n)/2)
		for _, run := range l.store.Runs(n) {
			visit(run.Child)
		}
	}
	visit(t.relation)
	return variables
}

func (l *layout) newPlan(transitions []splitTransition) *successorPlan {
	var p successorPlan
	for _, t := range transitions {
		variables, writeOnlyMask := l.supportOf(t), l.writeOnlyMaskOf(t)
		if writeOnlyMask != nil {
			p.cacheCount++
		}
		if variables.width > maxTransitionBits || writeOnlyMask != nil {
			p.untabulated = append(p.untabulated, filteredTransition{t, l.filterOf(t), writeOnlyMask})
			continue
		}
		g := l.groupFor(&p, variables)
		g.transitions = append(g.transitions, filteredTransition{t, l.filterOf(t), nil})
		for variable := range variables.has {
			l.include(&g.variables, variable)
		}
	}
	for i := range p.groups {
		p.groups[i].index = l.indexOf(p.groups[i].variables)
	}
	return &p
}

// groupFor returns the recent group whose support grows least, or a new one. Older groups are skipped: related
// transitions are adjacent, and planning stays linear.
func (l *layout) groupFor(p *successorPlan, variables support) *transitionGroup {
	const recent = 32
	best, least := len(p.groups), maxTransitionBits+1
	for i := max(0, len(p.groups)-recent); i < len(p.groups); i++ {
		g, added := &p.groups[i], 0
		for variable := range variables.has {
			if !g.variables.has[variable] {
				added += l.width(variable)
			}
		}
		if added < least && g.variables.width+added <= max(maxGroupBits, g.variables.width, variables.width) {
			best, least = i, added
		}
	}
	if best == len(p.groups) {
		p.groups = append(p.groups, transitionGroup{variables: support{has: map[int32]bool{}}})
	}
	return &p.groups[best]
}

// indexOf returns the fields of variables, with adjacent ones merged.
func (l *layout) indexOf(variables support) []indexPart {
	var parts []indexPart
	offset := 0
	for _, variable := range slices.Sorted(maps.Keys(variables.has)) {
		f := l.fields[variable]
		if n := len(parts) - 1; n >= 0 && parts[n].word == f.word && int(parts[n].shift)+bits.Len64(parts[n].mask) == int(f.shift) {
			parts[n].mask |= f.mask << (f.shift - parts[n].shift)
		} else {
			parts = append(parts, indexPart{f, uint8(offset)})
		}
		offset += l.width(variable)
	}
	return parts
}
