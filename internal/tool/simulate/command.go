package simulate

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/temper/temper/internal/textio"
	"github.com/temper/temper/value"
)

// MaxLine is the maximum size in bytes of a line of a script.
const MaxLine = 16 << 20

const arrow = "->"

// command is one line: words, then name=value pairs, then the words after an arrow.
type command struct {
	words  []string
	values value.Object
	// inputs holds the pairs that precede `with` in a `new` command. Values then holds the parameters of the action.
	inputs   value.Object
	expected []string
}

// creationWordCount is the number of words in `new TYPE ID`.
const creationWordCount = 3

func parseCommand(line string) (c command, err error) {
	if !utf8.ValidString(line) {
		return c, errors.New("the line is not UTF-8")
	}
	into := &c.words
	for line = strings.TrimSpace(line); line != "" && line[0] != '#'; line = strings.TrimSpace(line) {
		quoted := line[0] == '"'
		var word string
		if word, line, err = cutWord(line); err != nil {
			return c, err
		}
		switch {
		case strings.HasPrefix(line, "="):
			if line, err = c.cutValue(word, line[1:]); err != nil {
				return c, err
			}
		case word == arrow && !quoted && into == &c.words:
			into, c.expected = &c.expected, []string{}
		case word == "with" && into == &c.words && len(c.words) == creationWordCount && c.words[0] == "new":
			c.words, c.inputs, c.values = append(c.words, word), c.values, nil
		default:
			*into = append(*into, word)
		}
	}
	return c, nil
}

// cutWord takes a JSON string, or the text up to a space or "=".
func cutWord(line string) (word, rest string, err error) {
	if line[0] == '"' {
		rest, err = cutJSON(line, &word)
		return word, rest, err
	}
	end := strings.IndexFunc(line+" ", func(r rune) bool { return r == '=' || unicode.IsSpace(r) })
	if end == 0 {
		return "", "", errors.New(`"=" needs a name before it, with no space`)
	}
	return line[:end], line[end:], nil
}

// cutValue takes a JSON value. A bare word that is no JSON is a string.
func (c *command) cutValue(name, line string) (rest string, err error) {
	var v value.Value
	end := strings.IndexFunc(line+" ", unicode.IsSpace)
	switch _, twice := c.values[name]; {
	case twice:
		return "", fmt.Errorf("%s is given twice", name)
	case end == 0:
		return "", fmt.Errorf(`%s= needs a value, with no space; the empty string is ""`, name)
	case strings.ContainsAny(line[:1], `"[{`) || jsontext.Value(line[:end]).IsValid():
		if rest, err = cutJSON(line, &v); err != nil {
			return "", fmt.Errorf("the value of %s: %w", name, err)
		}
	default:
		v, rest = value.OfString(line[:end]), line[end:]
	}
	c.setValue(name, v)
	return rest, nil
}

func (c *command) setValue(name string, v value.Value) {
	if c.values == nil {
		c.values = value.Object{}
	}
	c.values[name] = v
}

func cutJSON[T any](line string, into *T) (rest string, err error) {
	decoder := jsontext.NewDecoder(strings.NewReader(line))
	if err := json.UnmarshalDecode(decoder, into); err != nil {
		return "", fmt.Errorf("bad JSON: %w", err)
	}
	return line[decoder.InputOffset():], nil
}

// String returns the line that parses to c.
func (c command) String() string {
	var parts []string
	for i, word := range c.words {
		if i == creationWordCount {
			parts = appendPairs(parts, c.inputs)
		}
		parts = append(parts, quoteWord(word))
	}
	parts = appendPairs(parts, c.values)
	if c.expected != nil {
		parts = append(parts, arrow)
	}
	for _, word := range c.expected {
		parts = append(parts, quoteWord(word))
	}
	return strings.Join(parts, " ")
}

func appendPairs(parts []string, values value.Object) []string {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		parts = append(parts, quoteWord(name)+"="+values[name].String())
	}
	return parts
}

func quoteWord(word string) string {
	special := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`"#=`, r) }
	if word == "" || word == arrow || strings.ContainsFunc(word, special) || textio.EscapeControls(word) != word {
		return value.OfString(word).String()
	}
	return word
}

func formatLine(words ...string) string { return command{words: words}.String() }
