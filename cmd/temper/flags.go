package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/temper/temper/report"
)

// choice is the value of a flag that takes one of a few words.
type choice[T ~string] struct {
	chosen *T
	words  []string
}

func (c choice[T]) String() string { return string(*c.chosen) }

func (c choice[T]) Type() string { return strings.Join(c.words, "|") }

func (c choice[T]) Set(word string) error {
	if !slices.Contains(c.words, word) {
		return fmt.Errorf("want one of %s", strings.Join(c.words, ", "))
	}
	*c.chosen = T(word)
	return nil
}

// choiceFlag adds a flag that takes, and completes to, one of the choices. Its default is what chosen holds.
func choiceFlag[T ~string](cmd *cobra.Command, chosen *T, name, usage string, choices ...T) {
	words := make([]string, len(choices))
	for i, word := range choices {
		words[i] = string(word)
	}
	cmd.Flags().Var(choice[T]{chosen, words}, name, usage)
	must(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)))
}

// formatFlag adds --format text|json.
func formatFlag(cmd *cobra.Command) *report.Format {
	format := report.Text
	choiceFlag(cmd, &format, "format", "how to write the result", report.Text, report.JSON)
	return &format
}

// must panics on an error in the definition of a command.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
