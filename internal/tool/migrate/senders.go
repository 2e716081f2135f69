package migrate

import (
	"fmt"
	"maps"
	"slices"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/spec"
)

// InferSenders plans to add a `senders` key to each action that has none and that a reaction, a timer or a callback
// sends. Unlike [Rewrite], it changes the meaning: clients can no longer send those actions. Every file must load.
func InferSenders(sources map[string][]byte) (*Plan, error) {
	set, plan, rewritten := spec.LoadSources(sources), &Plan{}, maps.Clone(sources)
	program := ir.Compile(set)
	for _, file := range set.Files {
		if !file.Loaded || file.Entity == nil {
			continue
		}
		bom, old := cutByteOrderMark(sources[file.Path])
		text, err := addSenders(old, program, ir.EntityID(slices.Index(set.Entities, file.Entity)))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file.Path, err)
		}
		if text != old {
			rewritten[file.Path] = []byte(bom + text)
			plan.Changes = append(plan.Changes, Change{Path: file.Path, Old: sources[file.Path], New: rewritten[file.Path]})
		}
	}
	for _, f := range spec.LoadSources(rewritten).Findings {
		if f.Severity == finding.Error {
			return nil, fmt.Errorf("%s would not load with the inferred senders: %s", f.File, f.Message)
		}
	}
	return plan, nil
}

// addSenders writes each line after the name in the first block of its action.
func addSenders(text string, program *ir.Program, entity ir.EntityID) (string, error) {
	d, err := parse(text)
	if err != nil {
		return "", err
	}
	lines := map[string]string{}
	for id, action := range program.Entities[entity].Actions {
		senders := program.InferSenders(entity, ir.ActionID(id))
		if action.Senders == nil && len(action.Blocks) > 0 && len(senders) > 0 && !slices.Equal(senders, []string{spec.ClientSender}) {
			lines[action.Name] = spec.FormatSenders(senders)
		}
	}
	for _, table := range items(d.root.Get("action")) {
		if name := table.Get("name"); name != nil && lines[name.Text] != "" {
			d.addAfter(d.Entries[d.entryOf(name)], lines[name.Text])
			delete(lines, name.Text)
		}
	}
	return d.edited()
}
