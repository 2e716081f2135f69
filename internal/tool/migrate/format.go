package migrate

import (
	"slices"
	"strings"
	"unicode"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/spec/expr"
	"github.com/temper/temper/value"
)

func noPosition(int, int) finding.Position { return finding.Position{} }

// formatNode prints a tree, and reports whether that text is read back as the same tree.
func formatNode(n *expr.Node, parse func(string, expr.Locator) (*expr.Node, *expr.Error)) (string, bool) {
	text := n.String()
	if n.Op == expr.And && n.Grouped {
		text = "(" + text + ")"
	}
	back, err := parse(text, noPosition)
	return text, err == nil && equalNodes(n, back)
}

func formatStatement(s *expr.Statement) (string, bool) {
	if s.Verb == expr.Spawn && s.Subject == nil {
		return "", false
	}
	text := s.String()
	back, err := expr.ParseStatement(text, noPosition)
	return text, err == nil && back.Verb == s.Verb && slices.EqualFunc(parts(s), parts(back), equalNodes)
}

func parts(s *expr.Statement) []*expr.Node {
	return append([]*expr.Node{s.Field, s.Arg, s.Subject, s.Type}, s.Copy...)
}

func equalNodes(a, b *expr.Node) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Op == b.Op && a.Name == b.Name && (a.Op != expr.Literal || a.Value.Equal(b.Value)) && slices.EqualFunc(a.Args, b.Args, equalNodes)
}

// equalIgnoringLayout reports whether two texts differ in no more than spaces and parentheses.
func equalIgnoringLayout(a, b string) bool {
	drop := func(c rune) rune {
		if unicode.IsSpace(c) || c == '(' || c == ')' {
			return -1
		}
		return c
	}
	return strings.Map(drop, a) == strings.Map(drop, b)
}

func conjunction(clauses []*expr.Node) *expr.Node {
	switch len(clauses) {
	case 0:
		return &expr.Node{Value: value.OfBool(true)}
	case 1:
		clause := *clauses[0]
		clause.Grouped = true // a refusal names a clause, so one must not become two
		return &clause
	}
	return &expr.Node{Op: expr.And, Args: clauses}
}

// wrapCondition returns the TOML string of a condition. A long one gets a line for each operand of its top operator.
func wrapCondition(condition *expr.Node, text, indent string) string {
	operator := map[expr.Op]string{expr.And: " && ", expr.Or: " || ", expr.Implies: " => "}[condition.Op]
	if len(text) <= maxLineWidth || operator == "" || quote(text) != `"`+text+`"` {
		return quote(text)
	}
	var lines []string
	start, depth, quoted := 0, 0, false
	for i, c := range text {
		switch {
		case c == '\'':
			quoted = !quoted
		case quoted:
		case c == '(':
			depth++
		case c == ')':
			depth--
		case depth == 0 && strings.HasPrefix(text[i:], operator):
			lines, start = append(lines, text[start:i]), i+1
		}
	}
	line := "\n" + indent + "  "
	return `"""` + line + strings.Join(append(lines, text[start:]), line) + `"""`
}
