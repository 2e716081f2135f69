package project

import (
	"github.com/temper/temper/finding"
	"github.com/temper/temper/spec"
)

// triggerIndex relates triggers to their actions. The name of a trigger is unique only within its action.
type triggerIndex struct {
	actions map[spec.Named]string
	counts  map[[2]string]int // of triggers, by entity and name
}

func newTriggerIndex(set *spec.Set) triggerIndex {
	index := triggerIndex{map[spec.Named]string{}, map[[2]string]int{}}
	for _, entity := range set.Entities {
		for _, action := range entity.Actions {
			add := func(trigger spec.Named) {
				index.actions[triggerKey(trigger.Name.Text, trigger.At)] = action.Name.Text
				index.counts[[2]string{entity.Name.Text, trigger.Name.Text}]++
			}
			for _, trigger := range action.Triggers {
				add(trigger.Named)
			}
			for _, call := range action.Calls {
				add(call.Named)
			}
		}
	}
	return index
}

func triggerKey(name string, at finding.Position) spec.Named {
	return spec.Named{Name: spec.Name{Text: name}, At: at}
}

// assignActions sets the Action of each finding that names and points at a trigger.
func (t triggerIndex) assignActions(findings []finding.Finding) {
	for i := range findings {
		if f := &findings[i]; f.Action == "" {
			f.Action = t.actions[triggerKey(f.Name, f.Position)]
		}
	}
}
