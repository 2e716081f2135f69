package project

import (
	"io"
	"maps"
	"slices"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/textio"
	"github.com/temper/temper/report"
)

// ChangeBaseline is a baseline of `temper diff`. It has the format of that of `temper verify`, and is another file.
type ChangeBaseline struct{ file *baseline }

// OpenChangeBaseline reads a baseline. An empty path accepts nothing. With mayCreate the file need not exist.
func OpenChangeBaseline(path string, mayCreate bool) (*ChangeBaseline, error) {
	file, err := openBaseline(&Config{Baseline: path, UpdateBaseline: mayCreate})
	return &ChangeBaseline{file}, err
}

// Update replaces the entries by the changes, and writes the file.
func (b *ChangeBaseline) Update(changes []finding.Finding) error {
	b.file.counts = map[baselineKey]int{}
	for i := range changes {
		b.file.counts[baselineKeyOf(&changes[i])]++
	}
	return textio.WriteFile(b.file.path, func(w io.Writer) error { return report.Encode(w, newBaselineFile(b.file.counts)) })
}

// Accept reports whether an unused entry lists a change, and uses that entry.
func (b *ChangeBaseline) Accept(change finding.Finding) bool {
	key := baselineKeyOf(&change)
	b.file.counts[key]--
	return b.file.counts[key] >= 0
}

// ListStale returns a warning for each entry that Accept has not used.
func (b *ChangeBaseline) ListStale() (warnings []finding.Finding) {
	for _, key := range slices.SortedFunc(maps.Keys(b.file.counts), baselineKey.compare) {
		if b.file.counts[key] > 0 {
			stale := staleBaseline.At(finding.Position{File: b.file.path}, key.Entity, key.Name, "the baseline accepts "+key.String()+", which is no longer found")
			stale.Help = "run with --update-baseline, so that the entry does not accept a later change"
			warnings = append(warnings, stale)
		}
	}
	return warnings
}
