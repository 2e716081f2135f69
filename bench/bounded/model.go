package bounded

import (
	"context"
	"strings"

	"github.com/temper/temper/internal/checker/abstraction"
	"github.com/temper/temper/internal/checker/encode"
	"github.com/temper/temper/internal/checker/mdd"
	"github.com/temper/temper/internal/checker/system"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/linkgraph"
	"github.com/temper/temper/spec"
)

// Model is the system of one record of each of some linked types. `temper explore` multiplies their counts.
type Model struct {
	Name   string
	system *system.System
}

// Load reads a directory. As in `temper verify`, a file with load errors is left out.
func Load(dir string) ([]Model, error) {
	set, err := spec.LoadDirs(dir)
	if err != nil {
		return nil, err
	}
	program := ir.Compile(set)
	schema := encode.NewSchema(program, false)
	var models []Model
	for _, component := range linkgraph.Components(program) {
		sys, err := encode.BuildWired(schema, component)
		if err != nil {
			return nil, err
		}
		names := make([]string, len(component))
		for i, id := range component {
			names[i] = program.Entities[id].Name
		}
		models = append(models, Model{strings.Join(names, " + "), sys})
	}
	return models, nil
}

// Finite returns the model without the steps that take a counter past maxCount.
func (m *Model) Finite(ctx context.Context, maxCount int64) (sys *system.Finite, err error) {
	defer mdd.Catch(&err)
	const maxRuns = 1 << 24
	return &abstraction.New(ctx, m.system, nil, abstraction.Bounded(maxCount), maxRuns).Finite, nil
}
