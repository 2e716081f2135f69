package abstraction

import (
	"slices"

	"github.com/temper/temper/internal/checker/term"
)

// symbolClasses groups the symbolic values that no atom distinguishes. If members are compared with each other, it
// instead keeps maxLive singletons of each such class, which is enough for every pattern of equalities.
func (g *pack) symbolClasses() []term.Set {
	if g.relational {
		for _, constant := range g.assignedConstants {
			g.sets = append(g.sets, term.SetOf(constant))
		}
	}
	cuts := g.boundaries()
	class := make([]int, len(cuts)-1) // of the values in [cuts[i], cuts[i+1])
	splits := []struct{ bySet, newClass int }{{bySet: -1}}
	for s, set := range g.sets {
		for _, interval := range set {
			first, _ := slices.BinarySearch(cuts, interval.Lo)
			for i := first; cuts[i] <= interval.Hi; i++ {
				if splits[class[i]].bySet != s {
					splits[class[i]].bySet, splits[class[i]].newClass = s, len(splits)
					splits = append(splits, struct{ bySet, newClass int }{bySet: -1})
				}
				class[i] = splits[class[i]].newClass
			}
		}
	}
	var all []term.Set
	indexOf := map[int]int{}
	for i, id := range class {
		if _, ok := indexOf[id]; !ok {
			indexOf[id] = len(all)
			all = append(all, nil)
		}
		all[indexOf[id]] = append(all[indexOf[id]], term.Interval{Lo: cuts[i], Hi: cuts[i+1] - 1})
	}
	if !g.relational {
		return all
	}
	var representatives []term.Set
	for _, set := range all {
		remaining := g.maxLive
		for _, interval := range set {
			for symbol := interval.Lo; symbol <= interval.Hi && remaining > 0; symbol, remaining = symbol+1, remaining-1 {
				representatives = append(representatives, term.SetOf(symbol))
			}
		}
	}
	slices.SortFunc(representatives, func(a, b term.Set) int { return int(a[0].Lo - b[0].Lo) })
	return representatives
}

func restrictToDomain(all []term.Set, domain term.Set) *partition {
	c := &partition{}
	for _, set := range all {
		if first := set[0].Lo; domain.Contains(first) {
			c.intervals, c.members = append(c.intervals, term.Interval{Lo: first, Hi: first}), append(c.members, set)
		}
	}
	return c
}

// singletonsIfSmall returns each value of domain as a set, or nil if domain stands for an infinite one.
func singletonsIfSmall(domain term.Set) []term.Set {
	var representatives []term.Set
	for _, interval := range domain {
		if interval.Hi-interval.Lo > MaxBound {
			return nil
		}
		for symbol := interval.Lo; symbol <= interval.Hi; symbol++ {
			representatives = append(representatives, term.SetOf(symbol))
		}
	}
	return representatives
}
