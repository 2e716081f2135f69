package textio

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// SanitizeLine makes text from a spec safe to print on one line of a terminal or a CI log. It spells out, as Go escapes,
// control characters, line breaks, marks that reorder text and bytes that are not UTF-8. It puts a backslash into what
// a CI runner would take for a command: a leading "::", and "##[" anywhere.
func SanitizeLine(text string) string {
	text = strings.ReplaceAll(EscapeControls(text), "##[", `##\[`)
	if strings.HasPrefix(strings.TrimSpace(text), "::") {
		return strings.Replace(text, "::", `\::`, 1)
	}
	return text
}

// EscapeControls spells out each character that would act on a terminal instead of being shown.
func EscapeControls(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, isControl) {
		return text
	}
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if isControl(r) || r == utf8.RuneError && size == 1 {
			out.WriteString(strings.Trim(strconv.QuoteToASCII(text[:size]), `"`))
		} else {
			out.WriteRune(r)
		}
		text = text[size:]
	}
	return out.String()
}

func isControl(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsControl(r)
	}
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp, unicode.Noncharacter_Code_Point)
}
