package gogen

import (
	"go/token"
	"strconv"
	"strings"
	"unicode"
)

// scope allocates distinct exported identifiers.
type scope map[string]bool

func newScope(reserved ...string) scope {
	s := scope{}
	for _, name := range reserved {
		s[name] = true
	}
	return s
}

// declare joins words into an identifier. One that is taken gets _2, _3 and so on, which no word can collide with, since
// words lose their underscores.
func (s scope) declare(words ...string) string {
	base := formatIdentifier(strings.Join(words, " "))
	name := base
	for n := 2; s[name]; n++ {
		name = base + "_" + strconv.Itoa(n)
	}
	s[name] = true
	return name
}

func formatIdentifier(text string) string {
	var b strings.Builder
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if word == "id" || word == "url" {
			word = strings.ToUpper(word)
		}
		letters := []rune(word)
		letters[0] = unicode.ToUpper(letters[0])
		b.WriteString(string(letters))
	}
	if !token.IsExported(b.String()) {
		return "X" + b.String()
	}
	return b.String()
}
