package diagram

import (
	"strings"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/spec"
)

// maxCaptionLength is the number of characters of a `says` text that a label shows. Its tooltip has the whole text.
const maxCaptionLength = 60

// Builder makes the graphs of one set of specs.
type Builder struct {
	Program    *ir.Program
	captions   map[finding.Position]string // the `says` of each block and trigger
	stateMarks map[[2]string]mark          // by entity and state
	marks      map[finding.Position]mark   // of blocks and triggers
}

// NewBuilder returns a builder whose graphs mark what findings report as dead or faulty.
func NewBuilder(set *spec.Set, findings []finding.Finding) *Builder {
	b := &Builder{ir.Compile(set), map[finding.Position]string{}, map[[2]string]mark{}, map[finding.Position]mark{}}
	for _, entity := range set.Entities {
		b.addCaptions(entity)
	}
	for i := range findings {
		switch f := &findings[i]; f.Rule {
		case "unreachable-state":
			b.stateMarks[[2]string{f.Entity, f.Name}] = dead
		case "terminal-exit", "stuck-state":
			b.stateMarks[[2]string{f.Entity, f.Name}] = faulty
		case "dead-transition", "dead-trigger":
			b.marks[f.Position] = dead
		case "dropped-reaction", "cascade-too-deep":
			b.marks[f.Position] = faulty
		}
	}
	return b
}

// addCaptions collects the `says` texts. A block that has none takes that of a timeout which sends its action.
func (b *Builder) addCaptions(entity *spec.Entity) {
	for _, timeout := range entity.Timeouts {
		if action := entity.Action(timeout.Action.Text); action != nil && timeout.Says != "" {
			for _, block := range action.Blocks {
				b.captions[block.At] = timeout.Says
			}
		}
	}
	for _, action := range entity.Actions {
		for _, block := range action.Blocks {
			if block.Says != "" {
				b.captions[block.At] = block.Says
			}
		}
		for _, trigger := range action.Triggers {
			b.captions[trigger.At] = trigger.Says
		}
	}
}

// newLabel returns the label of the block or trigger at position: its `says` text or else name, then the qualifiers.
func (b *Builder) newLabel(position finding.Position, name string, qualifiers []string) label {
	l := label{text: name, mark: b.marks[position]}
	if caption := []rune(b.captions[position]); len(caption) > 0 {
		l.text, l.tooltip = string(caption), name+": "+string(caption)
		if len(caption) > maxCaptionLength {
			l.text = string(caption[:maxCaptionLength-1]) + "…"
		}
	}
	if len(qualifiers) > 0 {
		l.text += " [" + strings.Join(qualifiers, ", ") + "]"
	}
	return l
}
