package verify_test

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/temper/temper/finding"
)

// expandSpec returns the TOML of a spec given as statements that are separated by semicolons:
//
//	Type: State State...
//	var NAME TYPE INITIAL
//	Action(params) From,From>To if GUARD do EFFECT then EFFECT by SENDER,SENDER
//	send Type.Action via REFERENCE|same_id|create|=ID|?REFERENCE if GUARD with TOML
//	invariant NAME: ASSERT
//	field_invariant NAME: ASSERT
//	key NAME: FIELD,FIELD
//	liveness NAME: TOML
//	timeout STATE: ACTION with TOML
//	call NAME: ON_SUCCESS ON_FAILURE
//
// A parameter `p=subject` or `p=agent_label` has that source and makes its type strict, and `p:Type` is a `ref`.
// The text `cross Type.Action: ASSERT` gives a file with one cross-invariant.
func expandSpec(text string) string {
	var out strings.Builder
	write := func(format string, args ...any) { fmt.Fprintf(&out, format+"\n", args...) }
	for i, statement := range strings.Split(text, ";") {
		first, rest, _ := strings.Cut(strings.TrimSpace(statement), " ")
		name, body, _ := strings.Cut(rest, ": ")
		switch words := strings.Fields(rest); {
		case first == "cross":
			write("[[invariant]]\nname = \"Cross\"\non = %q\nassert = %q", name, body)
		case i == 0:
			write("[automaton]\nname = %q\nstates = %s\ninitial = %q", strings.TrimSuffix(first, ":"), formatArray(rest, " "), words[0])
			if strings.Contains(text, "=subject") || strings.Contains(text, "=agent_label") {
				write("strict_action_params = true")
			}
		case first == "var":
			write("[[state]]\nname = %q\ntype = %q\ninitial = %s", words[0], words[1], strings.Join(words[2:], "\n"))
		case first == "invariant" || first == "field_invariant":
			write("[[%s]]\nname = %q\nassert = %q", first, name, body)
		case first == "key":
			write("[[key]]\nname = %q\nproperties = %s", name, formatArray(body, ","))
		case first == "liveness":
			write("[[liveness]]\nname = %q\n%s", name, strings.ReplaceAll(body, " and ", "\n"))
		case first == "timeout":
			action, more, _ := strings.Cut(body, " with ")
			write("[[state_timeout]]\nstate = %q\nafter_seconds = 5\non_timeout = %q\n%s", name, action, more)
		case first == "call":
			write("[[action.triggers]]\nname = %q\nkind = \"wasm\"\nmodule = \"m\"\non_success = %q\non_failure = %q", name, words[1], words[2])
		case first == "send":
			write("%s", expandTrigger(rest))
		default:
			write("%s", expandAction(first, " "+rest))
		}
	}
	return out.String()
}

func formatArray(items, separator string) string {
	var quoted []string
	for item := range strings.SplitSeq(items, separator) {
		if item = strings.TrimSpace(item); item != "" {
			quoted = append(quoted, strconv.Quote(item))
		}
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

var (
	sourceParam = regexp.MustCompile(`"(\w+)=(\w+)"`)
	refParam    = regexp.MustCompile(`"(\w+):(\w+)"`)
)

func formatParams(params string) string {
	text := sourceParam.ReplaceAllString(formatArray(params, ","), `{ name = "$1", source = "authenticated_$2" }`)
	return refParam.ReplaceAllString(text, `{ name = "$1", type = "ref", entity_type = "$2" }`)
}

func formatOptionalKey(key, text string) string {
	if text == "" {
		return ""
	}
	return fmt.Sprintf("%s = %q\n", key, text)
}

func expandAction(head, rest string) string {
	name, params, _ := strings.Cut(strings.TrimSuffix(head, ")"), "(")
	rest, senders, isReserved := strings.Cut(rest, " by ")
	if isReserved {
		senders = "senders = " + formatArray(senders, ",") + "\n"
	}
	rest, effects, _ := strings.Cut(rest, " do ")
	move, guard, _ := strings.Cut(rest, " if ")
	from, to, _ := strings.Cut(strings.TrimSpace(move), ">")
	return fmt.Sprintf("[[action]]\nname = %q\nparams = %s\nfrom = %s\neffect = %s\n", name, formatParams(params), formatArray(from, ","), formatArray(effects, " then ")) +
		formatOptionalKey("to", to) + formatOptionalKey("guard", guard) + senders
}

func expandTrigger(text string) string {
	text, more, _ := strings.Cut(text, " with ")
	text, guard, _ := strings.Cut(text, " if ")
	target, via, _ := strings.Cut(text, " via ")
	entity, action, _ := strings.Cut(target, ".")
	resolver := fmt.Sprintf("kind = \"field\", id_field = %q", via)
	if via == "same_id" || via == "create" {
		resolver = fmt.Sprintf("kind = %q", via)
	} else if id, static := strings.CutPrefix(via, "="); static {
		resolver = fmt.Sprintf("kind = \"static\", entity_id = %q", id)
	} else if field, makes := strings.CutPrefix(via, "?"); makes {
		resolver = fmt.Sprintf("kind = \"create_if_missing\", id_field = %q", field)
	}
	return fmt.Sprintf("[[action.triggers]]\nname = %q\nkind = \"entity\"\ntarget_entity = %q\ntarget_action = %q\nresolve_target = { %s }\n",
		strings.ToLower(action), entity, action, resolver) + formatOptionalKey("guard", guard) + more
}

// summarizeFindings lists a report's findings as "rule name status steps".
func summarizeFindings(report *finding.Report) string {
	var all []string
	for _, f := range report.Findings {
		text := strings.Join(strings.Fields(f.Rule+" "+f.Name+" "+f.Status), " ")
		if f.Trace != nil {
			text += " " + strconv.Itoa(countSteps(f))
		}
		all = append(all, text)
	}
	return strings.Join(all, ", ")
}
