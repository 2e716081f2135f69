package expr

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/temper/temper/finding"
)

// Locator gives the position of the bytes from start to end of the text being parsed.
type Locator func(start, end int) finding.Position

type tokenKind uint8

const (
	endToken tokenKind = iota
	wordToken
	digitsToken
	quotedToken
	symbolToken
)

type token struct {
	kind       tokenKind
	text       string // with its quotes, if it has any
	start, end int
}

const spaces = " \t\r\n"

// scanner reads one token ahead. After the first error it gives only end tokens, so that the parser runs out.
type scanner struct {
	text    string
	locate  Locator
	token   token
	lastEnd int // of the token before this one
	err     *Error
}

func (s *scanner) advance() token {
	taken := s.token
	s.lastEnd = taken.end
	if s.err == nil {
		s.token = s.scan(taken.end)
	}
	return taken
}

func (s *scanner) scan(from int) token {
	rest := strings.TrimLeft(s.text[from:], spaces)
	start := len(s.text) - len(rest)
	kind, size := measureToken(rest)
	return token{kind: kind, text: rest[:size], start: start, end: start + size}
}

// measureToken returns the kind and size of the first token. Any stray character is a symbol that no rule takes.
func measureToken(text string) (tokenKind, int) {
	switch {
	case text == "":
		return endToken, 0
	case isDigit(text[0]):
		return digitsToken, span(text, isDigit)
	case isWordByte(text[0]):
		return wordToken, span(text, isWordByte)
	case text[0] == '\'':
		if size := strings.IndexByte(text[1:], '\''); size >= 0 {
			return quotedToken, size + 2
		}
	}
	switch text[:min(2, len(text))] {
	case "==", "!=", "<=", ">=", "=>", "&&", "||", "+=", "-=":
		return symbolToken, min(2, len(text))
	}
	_, size := utf8.DecodeRuneInString(text)
	return symbolToken, size
}

func span(text string, within func(byte) bool) int {
	n := 0
	for n < len(text) && within(text[n]) {
		n++
	}
	return n
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isWordByte(c byte) bool {
	return c == '_' || isDigit(c) || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

func (s *scanner) peek() token { return s.scan(s.token.end) }

func (s *scanner) accept(text string) bool {
	if s.token.text != text {
		return false
	}
	s.advance()
	return true
}

func (s *scanner) expect(text string) {
	if !s.accept(text) {
		s.unexpected("`" + text + "`")
	}
}

// rest takes all the text that is left, as one token.
func (s *scanner) rest(what string) token {
	if s.token.kind == endToken {
		s.unexpected(what)
		return s.token
	}
	s.token.text = strings.TrimRight(s.text[s.token.start:], spaces)
	s.token.end = s.token.start + len(s.token.text)
	return s.advance()
}

func (s *scanner) since(start int) finding.Position { return s.locate(start, max(start, s.lastEnd)) }

func (s *scanner) unexpected(expected string) {
	found := "the end of the text"
	if s.token.kind != endToken {
		found = fmt.Sprintf("%#q", s.token.text)
	}
	s.fail(s.token, Error{Message: "expected " + expected + ", found " + found, Help: syntaxHint(s.token.text)})
}

func (s *scanner) fail(at token, err Error) {
	if s.err == nil {
		err.At = s.locate(at.start, at.end)
		s.err = &err
	}
	s.token = token{start: len(s.text), end: len(s.text)}
}

// syntaxHint returns help for a token that is common in other languages.
func syntaxHint(text string) string {
	switch text {
	case `"`:
		return "a string takes single quotes, as in 'Open'"
	case "'":
		return "this string has no closing quote"
	case "‘", "’", "“", "”":
		return "a string takes straight single quotes, as in 'Open'"
	case "=":
		return "`==` compares two values"
	case "&", "and", "AND":
		return "`&&` joins conditions that must both hold"
	case "|", "or", "OR":
		return "`||` joins conditions of which one must hold"
	case "not":
		return "`!` negates a condition"
	case "/", "%":
		return "the arithmetic operators are `+`, `-`, and `*` with a constant"
	case "+", "-", "*":
		return "`" + text + "` stands between two values, with no parentheses; an effect changes a counter with `n += v` or `n -= v`"
	}
	return ""
}
