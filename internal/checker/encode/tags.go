package encode

import (
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/value"
)

// A tag is a number that names a value. Strings, fractions and other JSON come in families whose members no operator
// but equality distinguishes. The first half of a family is values that no spec mentions, and the second is literals.
// Traces prefer low tags, so the simplest values come first.
const (
	familySize = 1 << 24

	tagAbsent int64 = 0
	// NullTag is the tag of null, and the status of an id that has no record.
	NullTag int64 = 1

	plainStrings int64 = 1 * familySize
	tagEmpty     int64 = 2 * familySize
	digitStrings int64 = 3 * familySize
	blankStrings int64 = 4 * familySize
	timeStrings  int64 = 5 * familySize // those that `schedule_at` can read

	tagFalse     int64 = 6 * familySize
	tagTrue            = tagFalse + 1
	tagEmptyList       = tagFalse + 2
	tagNumber          = tagFalse + 3 // an integer, held beside the tag
	tagList            = tagFalse + 4 // a list with items, whose length is held beside the tag

	fractions int64 = 7 * familySize
	// opaque is objects and mixed arrays. It also stands for numbers and lists where no operator inspects them.
	opaque int64 = 8 * familySize
)

func tagFamily(first int64) term.Set { return term.Between(first, first+familySize-1) }

var (
	// FreshTags names the plain strings that no spec mentions. They are interchangeable, and there are always unused ones.
	FreshTags = term.Between(plainStrings, plainStrings+familySize/2-1)
	// IDTags names the strings that are not empty.
	IDTags = nonBlankTags.Union(tagFamily(blankStrings))

	nonBlankTags = tagFamily(plainStrings).Union(tagFamily(digitStrings)).Union(tagFamily(timeStrings))
	stringTags   = IDTags.Union(term.SetOf(tagEmpty))
	boolTags     = term.SetOf(tagFalse, tagTrue)
	listTags     = term.SetOf(tagEmptyList, tagList)
	emptyTags    = term.SetOf(tagAbsent, NullTag, tagEmpty, tagEmptyList)
	missingTags  = term.SetOf(tagAbsent, NullTag)
	numericTags  = tagFamily(fractions).Union(term.SetOf(tagNumber))
	// scalarTags is every value but those that need a number beside the tag.
	scalarTags = stringTags.Union(boolTags).Union(tagFamily(fractions)).Union(tagFamily(opaque)).Union(term.SetOf(NullTag, tagEmptyList))
	valueTags  = scalarTags.Union(term.SetOf(tagNumber, tagList))
	allTags    = valueTags.Union(term.SetOf(tagAbsent))

	naturals = term.AtLeast(0)
	integers = term.AtLeast(term.MinusInfinity)
	positive = term.AtLeast(1)
)

// literalTable assigns tags to the strings, fractions and other JSON that the specs mention.
type literalTable struct {
	tags   map[literalKey]int64
	values map[int64]value.Value
	digits []int64 // the tags of the strings of digits
}

type literalKey struct {
	kind value.Kind
	text string
}

func makeLiteralKey(v value.Value) literalKey {
	if v.Kind() == value.String {
		return literalKey{value.String, v.Text()}
	}
	if v.Kind() == value.Fraction { // 1.5 equals 1.50
		if exact, ok := new(big.Rat).SetString(v.Text()); ok {
			return literalKey{value.Fraction, exact.String()}
		}
	}
	return literalKey{v.Kind(), v.String()}
}

// classifyValue returns the tag of a value that has a fixed one, or else the first tag of its family and false.
func classifyValue(v value.Value) (tag int64, fixed bool) {
	switch v.Kind() {
	case value.Absent:
		return tagAbsent, true
	case value.Null:
		return NullTag, true
	case value.Bool:
		return tagFalse + v.Int(), true
	case value.Int:
		return tagNumber, true
	case value.List:
		if v.Empty() {
			return tagEmptyList, true
		}
		return tagList, true
	case value.String:
		return classifyString(v.Text()), v.Empty()
	case value.Fraction:
		return fractions, false
	case value.Other:
	}
	return opaque, false
}

func classifyString(s string) int64 {
	switch {
	case s == "":
		return tagEmpty
	case strings.TrimSpace(s) == "":
		return blankStrings
	case s[0] < '0' || s[0] > '9':
		return plainStrings
	}
	if _, err := strconv.ParseUint(s, 10, 63); err == nil {
		return digitStrings
	}
	if _, isTime := transaction.ParseScheduleTime(s); isTime {
		return timeStrings
	}
	return plainStrings
}

// register gives tags to a literal and its items.
func (l *literalTable) register(v value.Value) {
	for _, item := range v.Items() {
		l.register(value.OfString(item))
	}
	family, fixed := classifyValue(v)
	if key := makeLiteralKey(v); !fixed && l.tags[key] == 0 {
		tag := family + familySize/2 + int64(len(l.tags))
		l.tags[key], l.values[tag] = tag, v
		if family == digitStrings {
			l.digits = append(l.digits, tag)
		}
	}
}

// lookUpTag returns the tag of a registered literal.
func (l *literalTable) lookUpTag(v value.Value) int64 {
	tag, fixed := classifyValue(v)
	if !fixed {
		if tag = l.tags[makeLiteralKey(v)]; tag == 0 {
			panic("encode: the literal " + v.String() + " is not in the schema")
		}
	}
	return tag
}

func (l *literalTable) lookUpString(s string) int64 { return l.lookUpTag(value.OfString(s)) }

// IsLiteral reports whether the specs mention a string.
func (s *Schema) IsLiteral(text string) bool {
	return s.literals.tags[literalKey{value.String, text}] != 0
}

// placeholderPrefix starts the strings that stand for FreshTags until a replay gives them readable names.
const placeholderPrefix = "\x00"

// MakePlaceholder returns the placeholder with a number.
func MakePlaceholder(number int64) string { return placeholderPrefix + strconv.FormatInt(number, 10) }

// IsPlaceholder reports whether a decoded string may be replaced by any string that occurs nowhere else.
func IsPlaceholder(text string) bool { return strings.HasPrefix(text, placeholderPrefix) }

// DecodeValue returns a value that has a tag and the number beside it. Different tags give different values.
func (s *Schema) DecodeValue(tag, number int64) value.Value {
	const maxListLength = 10_000
	switch tag {
	case tagAbsent:
		return value.Value{}
	case NullTag:
		return value.OfNull()
	case tagEmpty:
		return value.OfString("")
	case tagFalse, tagTrue:
		return value.OfBool(tag == tagTrue)
	case tagNumber:
		return value.OfInt(number)
	case tagEmptyList:
		return value.OfList()
	case tagList:
		items := make([]string, min(max(number, 1), maxListLength))
		for i := range items {
			items[i] = placeholderPrefix + "item" + strconv.Itoa(i)
		}
		return value.OfList(items...)
	}
	if v, ok := s.literals.values[tag]; ok {
		return v
	}
	for variant := 0; ; variant++ {
		if v := generateValue(tag-tag%familySize, tag%familySize, variant); s.literals.tags[makeLiteralKey(v)] == 0 {
			return v
		}
	}
}

// generateValue returns member n of a family, in one of its spellings.
func generateValue(family, n int64, variant int) value.Value {
	var v value.Value
	switch family {
	case plainStrings:
		return value.OfString(MakePlaceholder(n))
	case digitStrings:
		return value.OfString(strings.Repeat("0", variant) + strconv.FormatInt(n, 10))
	case blankStrings:
		return value.OfString(strings.NewReplacer("0", " ", "1", "\t").Replace(strconv.FormatInt(n, 2)) + strings.Repeat("\n", variant))
	case timeStrings:
		return value.OfString(time.Date(2030+variant, time.January, 1, 0, 0, int(n), 0, time.UTC).Format(time.RFC3339))
	case fractions:
		_ = v.UnmarshalJSON(fmt.Appendf(nil, "%d.%d5", n, variant)) // it is valid JSON
	default:
		_ = v.UnmarshalJSON(fmt.Appendf(nil, `{"n":[%d,%d]}`, n, variant)) // so is this
	}
	return v
}
