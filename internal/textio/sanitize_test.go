package textio

import "testing"

func TestLine(t *testing.T) {
	for text, want := range map[string]string{
		"Café <b> \"q\"":       "Café <b> \"q\"",
		"a\r\n::error::b":      `a\r\n::error::b`,
		"  ::error::b":         `  \::error::b`,
		"a ##[error]b":         `a ##\[error]b`,
		"\x1b]0;t\a\u009b\x7f": `\x1b]0;t\a\u009b\x7f`,
		"a\u202eb\u2028":       `a\u202eb\u2028`,
	} {
		if got := SanitizeLine(text); got != want {
			t.Errorf("SanitizeLine(%q) = %q, want %q", text, got, want)
		}
	}
}
