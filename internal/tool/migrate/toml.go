package migrate

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/temper/temper/internal/tomltree"
	"github.com/temper/temper/value"
)

// maxLineWidth is the length past which a new value takes several lines.
const maxLineWidth = 100

var escapes = map[rune]string{'"': `\"`, '\\': `\\`, '\n': `\n`, '\t': `\t`, '\r': `\r`}

// quote returns a basic string of TOML 1.0, whose escapes are fewer than Go's.
func quote(text string) string {
	var out strings.Builder
	for _, c := range text {
		switch {
		case escapes[c] != "":
			out.WriteString(escapes[c])
		case unicode.IsControl(c):
			fmt.Fprintf(&out, `\u%04X`, c)
		default:
			out.WriteRune(c)
		}
	}
	return `"` + out.String() + `"`
}

// formatInitial returns the TOML for the initial value of a variable, and the kind of node that it is.
func formatInitial(v value.Value) (string, tomltree.Kind) {
	if v.Kind() == value.List {
		return "[" + strings.Join(quoteEach(v.Items()), ", ") + "]", tomltree.Array
	}
	if v.Kind() == value.String {
		return quote(v.Text()), tomltree.String
	}
	if v.Kind() == value.Bool {
		return v.String(), tomltree.Bool
	}
	return v.String(), tomltree.Integer
}

func quoteEach(texts []string) []string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = quote(text)
	}
	return quoted
}

// array returns an array of strings that is to replace old, which may be nil. An empty text is left out. texts[i] stands
// for old's item i, and gets the comments above and after that item.
func (d *document) array(old *node, texts []string) string {
	var kept []string
	for _, text := range texts {
		if text != "" {
			kept = append(kept, quote(text))
		}
	}
	var entry span
	if old != nil {
		entry = d.Entries[d.entryOf(old)].Span
	}
	comments, oneLine := d.commentsIn(entry), "["+strings.Join(kept, ", ")+"]"
	switch {
	case len(comments) > 0:
	case len(kept) == 0:
		return ""
	case len(kept) == 1, len(oneLine) <= maxLineWidth && !strings.Contains(d.at(entry), "\n"):
		return oneLine
	}
	lines, line := []string{"["}, "\n"+d.indent(entry.Start)
	commentsBefore := func(offset int, afterItem bool) {
		for ; len(comments) > 0 && comments[0].Start < offset; comments, afterItem = comments[1:], false {
			c := comments[0]
			if d.rewrittenComments[c] = true; afterItem && c.Start > d.lineStart(c.Start)+len(d.indent(c.Start)) {
				lines[len(lines)-1] += " " + d.comment(c)
			} else {
				lines = append(lines, d.comment(c))
			}
		}
	}
	for i, text := range texts {
		if len(comments) > 0 && i < len(items(old)) {
			commentsBefore(items(old)[i].At.Start, i == 0 || texts[i-1] != "")
		}
		if text != "" {
			lines = append(lines, quote(text)+",")
		}
	}
	commentsBefore(entry.End, len(texts) > 0 && texts[len(texts)-1] != "")
	return strings.Join(lines, line+"  ") + line + "]"
}

func inlineTable(entries []string) string {
	if len(entries) == 0 {
		return "{}"
	}
	return "{ " + strings.Join(entries, ", ") + " }"
}
