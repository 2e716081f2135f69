package lint

import (
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/temper/temper/spec"
	"github.com/temper/temper/spec/expr"
)

var unknownCall = &rule{
	Rule: warning("unknown-call", "A `trigger` effect names no integration and no trigger of its file."),
	check: func(p *pass) {
		declared := map[string]bool{}
		var unused []string
		for _, call := range p.source.Integrations {
			if declared[call.Trigger] = true; !p.source.Starts(call) && call.Trigger != "" {
				unused = append(unused, call.Trigger)
			}
		}
		for _, action := range p.source.Actions {
			for _, call := range action.Calls {
				declared[call.Name.Text] = true
			}
		}
		eachEffect(p.source, func(s *expr.Statement) {
			if s.Verb != expr.Call {
				return
			}
			name := s.Subject.Value.Text()
			suggestion := spec.Suggest(name, slices.Values(unused))
			// By upstream's convention a capitalized name is a hook that the host registers.
			if initial, _ := utf8.DecodeRuneInString(name); declared[name] || unicode.IsUpper(initial) && suggestion == "" {
				return
			}
			f := p.report(s.Subject.At, name, "`trigger %s` starts nothing: %s has no integration or trigger of that name", name, p.Name)
			f.Help = `add an [[integration]] with this trigger or, for a function of the host, a trigger with kind = "hook"`
			if suggestion != "" {
				f.Help = "did you mean `" + suggestion + "`?"
			}
		})
	},
}

var unusedIntegration = &rule{
	Rule: warning("unused-integration", "No step starts an integration."),
	check: func(p *pass) {
		for _, call := range p.source.Integrations {
			if !p.source.Starts(call) {
				p.report(call.At, call.Name.Text, "the integration %s is never started: no effect is `trigger %s`", call.Name.Text, call.Trigger).
					Help = "add that effect to an action, or remove the integration"
			}
		}
	},
}
