package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/temper/temper/internal/diagram"
	"github.com/temper/temper/internal/textio"
	"github.com/temper/temper/report"
)

func init() { register(graphCommand) }

func graphCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "graph [ENTITY]",
		Short: "Draw an entity's states, or the links between entities",
		Long: `With ENTITY, graph draws its states and actions; an action's senders follow it in brackets. With no argument it
draws the linked entities: a solid arrow is a reaction or spawn, a thick one is asynchronous, and a dashed one is a read.`,
		Example: `  temper graph
  temper graph Trip --format svg --output trip.svg`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	specs, format := addSpecFlags(cmd), "mermaid"
	choiceFlag(cmd, &format, "format", "how to write the diagram", "mermaid", "dot", "svg")
	output := cmd.Flags().StringP("output", "o", "", "write the diagram to this `file`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		set, _, err := specs.load()
		if err != nil {
			return err
		}
		if err := requireLoaded(cmd, set, report.Text); err != nil {
			return err
		}
		graph, err := buildGraph(diagram.NewBuilder(set, nil), args)
		if err != nil {
			return err
		}
		write := map[string]func(io.Writer) error{"mermaid": graph.Mermaid, "dot": graph.DOT, "svg": graph.SVG}[format]
		if *output != "" {
			return textio.WriteFile(*output, write)
		}
		return write(cmd.OutOrStdout())
	}
	return cmd
}

func buildGraph(builder *diagram.Builder, args []string) (*diagram.Graph, error) {
	if len(args) == 0 {
		return builder.Links(), nil
	}
	var names []string
	for _, entity := range builder.Program.Entities {
		if entity.Name == args[0] {
			return builder.Entity(entity), nil
		}
		names = append(names, entity.Name)
	}
	return nil, fmt.Errorf("there is no entity %q; the specs have %s", args[0], strings.Join(names, ", "))
}
