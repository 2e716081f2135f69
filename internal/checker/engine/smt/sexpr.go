package smt

import (
	"bufio"
	"errors"
	"math/big"
	"slices"
	"strings"
)

// The limits of one reply, past which it is rejected as malformed.
const (
	maxReplyBytes = 8 << 20
	maxReplyDepth = 10_000
)

var errMalformed = errors.New("its output is not SMT-LIB")

// sexpr is an atom, or a list if atom is empty.
type sexpr struct {
	atom string
	list []sexpr
}

func readSexpr(r *bufio.Reader) (sexpr, error) {
	var open [][]sexpr
	for remaining := maxReplyBytes; len(open) <= maxReplyDepth; {
		token, err := readToken(r, &remaining)
		if err != nil {
			return sexpr{}, err
		}
		done := sexpr{atom: token}
		switch last := len(open) - 1; {
		case token == "(":
			open = append(open, nil)
			continue
		case token == ")" && last < 0:
			return sexpr{}, errMalformed
		case token == ")":
			done, open = sexpr{list: open[last]}, open[:last]
		}
		if len(open) == 0 {
			return done, nil
		}
		open[len(open)-1] = append(open[len(open)-1], done)
	}
	return sexpr{}, errMalformed
}

// readToken reads a parenthesis or an atom, and subtracts its length from remaining.
func readToken(r *bufio.Reader, remaining *int) (string, error) {
	var token []byte
	for quoted := false; *remaining > 0; *remaining-- {
		b, err := r.ReadByte()
		switch bracket := b == '(' || b == ')'; {
		case err != nil:
			return "", err
		case quoted || b > ' ' && !bracket:
			token = append(token, b)
			quoted = quoted != (b == '"')
		case len(token) > 0:
			return string(token), r.UnreadByte()
		case bracket:
			*remaining--
			return string(b), nil
		}
	}
	return "", errMalformed
}

// head returns the atom that a list starts with.
func (e sexpr) head() string {
	if len(e.list) == 0 {
		return ""
	}
	return e.list[0].atom
}

func (e sexpr) String() string {
	var text strings.Builder
	e.write(&text)
	return text.String()
}

func (e sexpr) write(text *strings.Builder) {
	if e.atom != "" {
		text.WriteString(e.atom)
		return
	}
	text.WriteByte('(')
	for i, item := range e.list {
		if i > 0 {
			text.WriteByte(' ')
		}
		item.write(text)
	}
	text.WriteByte(')')
}

func (e sexpr) hasQuantifier() bool {
	return e.atom == "exists" || e.atom == "forall" || slices.ContainsFunc(e.list, sexpr.hasQuantifier)
}

// number reads an integer, or a truth value as 1 or 0.
func (e sexpr) number() (*big.Int, bool) {
	switch {
	case e.atom == "true":
		return big.NewInt(1), true
	case e.atom == "false":
		return new(big.Int), true
	case e.head() == "-" && len(e.list) == 2:
		return new(big.Int).SetString("-"+e.list[1].atom, 10)
	}
	return new(big.Int).SetString(e.atom, 10)
}
