package family

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing/fstest"
)

// SpinModel is the name of the Promela file.
const SpinModel = "model.pml"

// Family is one shape of model.
type Family struct {
	Name, Doc string
	MinSize   int
	BugRule   string // what verification reports when Options.Bug is set
	write     func(*modelWriter)
}

// All lists the families.
var All = []Family{
	{"checklist", "one entity with flags that guards read; editing an item clears the approval", 1, "invariant-violated", checklist},
	{"pipeline", "linked stages, each with a retry counter, a gate on the stage before and a reaction to it", 2, "dropped-reaction", pipeline},
	{"quota", "linked accounts whose invariants relate two counters that parameters drive", 2, "dropped-reaction", quota},
	{"fleet", "unrelated small entities", 1, "invariant-violated", fleet},
	{"hub", "spokes that wait for one hub and report to it; the hub waits for all of them", 1, "dropped-reaction", hub},
	{"ring", "seats in a circle, each of which excludes both neighbours and reacts to them", 3, "dropped-reaction", ring},
	{"random", "nodes that each have a rival, a supplier and a listener anywhere among the others", 2, "dropped-reaction", random},
	{"tracks", "one entity with five tracks of milestones, each reached in order; its states are wide", 2, "invariant-violated", tracks},
}

// Options varies a model.
type Options struct {
	Shuffle bool // number the types and files in an order that says nothing of their links
	Bug     bool // remove one guard from the middle
}

// Files returns the directory of the named family at the given size. The same arguments give the same files.
func Files(name string, size int, options Options) (fstest.MapFS, error) {
	var names []string
	for _, family := range All {
		if names = append(names, family.Name); family.Name != name {
			continue
		}
		if size < family.MinSize {
			return nil, fmt.Errorf("the size of %s must be at least %d", name, family.MinSize)
		}
		w := newWriter(size, options)
		family.write(w)
		return w.finish(), nil
	}
	return nil, fmt.Errorf("no family is named %q; there are %s", name, strings.Join(names, ", "))
}

// modelWriter collects the files of one model, which has size members.
type modelWriter struct {
	size        int
	numbers     []int // in the members' names
	buggyMember int   // the member whose guard is removed, or -1
	files       fstest.MapFS
	spin        promela
}

func newWriter(size int, options Options) *modelWriter {
	w := &modelWriter{size: size, numbers: make([]int, size), buggyMember: -1, files: fstest.MapFS{}}
	for i := range w.numbers {
		w.numbers[i] = i
	}
	if options.Shuffle {
		w.numbers = rand.New(rand.NewPCG(1, uint64(size))).Perm(size)
	}
	if options.Bug {
		w.buggyMember = size / 2
	}
	return w
}

// name formats the name of member i.
func (w *modelWriter) name(format string, i int) string { return fmt.Sprintf(format, w.numbers[i]) }

// guardUnlessBuggy returns the guard, or none for the member that has the bug.
func (w *modelWriter) guardUnlessBuggy(i int, guard string) string {
	return textIf(i != w.buggyMember, guard)
}

func (w *modelWriter) add(e *entity) {
	w.files[strings.ToLower(e.name)+".ioa.toml"] = &fstest.MapFile{Data: []byte(e.text.String()), Mode: 0o644}
}

func (w *modelWriter) finish() fstest.MapFS {
	if w.spin.steps.Len() > 0 {
		w.files[SpinModel] = &fstest.MapFile{Data: []byte(w.spin.String()), Mode: 0o644}
	}
	return w.files
}
