package main

import (
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/temper/temper/docs/rules"
	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/tool/diff"
	"github.com/temper/temper/internal/tool/project"
)

func init() { register(explainCommand) }

func explainCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "explain [RULE]",
		Short:             "Print a rule's page, or list the rules",
		Example:           "  temper explain dropped-reaction",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeRule,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				columns := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
				for _, rule := range allRules() {
					printf(columns, "%s\t%s\t%s\n", rule.Name, defaultSeverity(rule), rule.Summary)
				}
				return columns.Flush()
			}
			rule, err := findRule(args[0])
			if err != nil {
				return err
			}
			heading, body, _ := strings.Cut(rules.Page(rule.Name), "\n")
			printf(cmd.OutOrStdout(), "%s (%s)\n%s", strings.TrimSpace(heading), defaultSeverity(rule), body)
			return nil
		},
	}
}

// allRules returns the rules of verify and lint, and then those of diff.
func allRules() []*finding.Rule { return slices.Concat(project.Rules(), diff.Rules) }

func findRule(name string) (*finding.Rule, error) {
	if i := slices.IndexFunc(diff.Rules, func(rule *finding.Rule) bool { return rule.Name == name }); i >= 0 {
		return diff.Rules[i], nil
	}
	return project.FindRule(name)
}

func defaultSeverity(rule *finding.Rule) string {
	if rule.OptIn {
		return "off"
	}
	return string(rule.Severity)
}

func completeRule(_ *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	var names []string
	for _, rule := range allRules() {
		if len(args) == 0 && strings.HasPrefix(rule.Name, prefix) {
			names = append(names, cobra.CompletionWithDesc(rule.Name, rule.Summary))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
