package vectors

import (
	"fmt"
	"maps"
	"slices"

	"github.com/temper/temper/value"
)

// listDifferences lists where an adapter's outcome is not the one expected.
func listDifferences(want, got *Outcome) (all []string) {
	compare := func(what, want, got string) {
		if want != got {
			all = append(all, fmt.Sprintf("%s: expected %s, found %s", what, want, got))
		}
	}
	if compare("the request", want.verdict(), got.verdict()); all != nil {
		return all
	}
	if got.Refusal != "" {
		compare("the refusal", string(want.Refusal), string(got.Refusal))
	}
	for i := range max(len(want.Reactions), len(got.Reactions)) {
		compare(fmt.Sprint("reaction ", i+1), want.reaction(i), got.reaction(i))
	}
	left := slices.Clone(got.Records)
	for _, w := range want.Records {
		name := fmt.Sprintf("%s %q", w.Entity, w.ID)
		i := slices.IndexFunc(left, func(g Record) bool { return g.Entity == w.Entity && g.ID == w.ID })
		if i < 0 {
			compare(name, "a record", "none")
			continue
		}
		compare("the status of "+name, w.Status, left[i].Status)
		names := slices.AppendSeq(slices.Collect(maps.Keys(w.Fields)), maps.Keys(left[i].Fields))
		slices.Sort(names)
		for _, field := range slices.Compact(names) {
			if x, y := w.Fields[field], left[i].Fields[field]; !x.Equal(y) && (!isNull(x) || !isNull(y)) {
				compare(field+" of "+name, x.String(), y.String())
			}
		}
		left = slices.Delete(left, i, i+1)
	}
	for _, g := range left {
		compare(fmt.Sprintf("%s %q", g.Entity, g.ID), "none", "a record")
	}
	counts := map[string]int{}
	for i := range want.Pending {
		counts[want.Pending[i].String()]++
	}
	for i := range got.Pending {
		counts[got.Pending[i].String()]--
	}
	for _, work := range slices.Sorted(maps.Keys(counts)) {
		if counts[work] > 0 {
			compare("pending work", "the "+work, "none")
		} else if counts[work] < 0 {
			compare("pending work", "none", "the "+work)
		}
	}
	return all
}

func (o *Outcome) verdict() string {
	if o.Accepted {
		return "accepted"
	}
	return "refused"
}

func (o *Outcome) reaction(i int) string {
	if i >= len(o.Reactions) {
		return "none"
	}
	r := o.Reactions[i]
	return fmt.Sprintf("%s %q %s %s", r.Entity, r.ID, r.Action, r.Outcome)
}

func isNull(v value.Value) bool { return v.Kind() == value.Absent || v.Kind() == value.Null }
