package encode

import (
	"strconv"

	"github.com/temper/temper/internal/checker/term"
	"github.com/temper/temper/value"
)

// largestExact is the largest constant that is modelled exactly. Of a larger one, only that it is larger is known.
const largestExact = 1 << 61

// symbolicValue is a tag, and for an integer or a list the number beside it.
type symbolicValue struct {
	tag, number term.Term
	// counts says how often a declared list holds an item. It is nil for any other value.
	counts func(item term.Term) term.Term
}

func (b *builder) makeTagged(tag term.Term) symbolicValue {
	return symbolicValue{tag: tag, number: b.zero}
}

func (b *builder) makeNumber(number term.Term) symbolicValue {
	return symbolicValue{tag: b.number, number: number}
}

func (b *builder) makeAbsent() symbolicValue { return b.makeTagged(b.Terms.Const(tagAbsent)) }

func (b *builder) makeBool(condition term.Term) symbolicValue {
	return b.makeTagged(b.Terms.Ite(condition, b.Terms.Const(tagTrue), b.Terms.Const(tagFalse)))
}

func (b *builder) makeLiteral(v value.Value) symbolicValue {
	t, n := b.Terms, v.Int()+int64(len(v.Items()))
	result := b.makeTagged(t.Const(b.literals.lookUpTag(v)))
	switch {
	case v.Kind() != value.Int && v.Kind() != value.List:
	case n > largestExact:
		result.number = b.newHavocNumber("a constant above 2^61", term.AtLeast(largestExact))
	case n < -largestExact:
		result.number = b.newHavocNumber("a constant below -2^61", term.AtMost(-largestExact))
	default:
		result.number = t.Const(n)
	}
	if v.Kind() == value.List {
		result.counts = func(item term.Term) term.Term {
			var matches []term.Term
			for _, text := range v.Items() {
				matches = append(matches, t.Ite(t.EqualsAny(item, b.literals.lookUpString(text)), b.one, b.zero))
			}
			return b.sumNumbers(matches)
		}
	}
	return result
}

func (b *builder) sumNumbers(numbers []term.Term) term.Term {
	for i, number := range numbers {
		numbers[i] = b.compact(number)
	}
	return b.Terms.Sum(numbers)
}

// selectValue returns x if when holds, and otherwise y.
func (b *builder) selectValue(when term.Term, x, y symbolicValue) symbolicValue {
	switch when {
	case term.True:
		return x
	case term.False:
		return y
	}
	result := symbolicValue{tag: b.Terms.Ite(when, x.tag, y.tag), number: b.Terms.Ite(when, x.number, y.number)}
	if x.counts != nil || y.counts != nil {
		result.counts = func(item term.Term) term.Term { return b.Terms.Ite(when, b.countItem(x, item), b.countItem(y, item)) }
	}
	return result
}

func (b *builder) newVariable(role term.Role, name string, domain term.Set, numeric bool) term.Term {
	x := b.newChoice(term.Variable{Name: name, Role: role, Domain: domain, DefaultValue: domain.CanonicalValue(), Numeric: numeric}, nil)
	if v, isVariable := b.Terms.Node(x).Variable(); isVariable && role == term.Param {
		b.paramVars = append(b.paramVars, v)
	}
	return x
}

func (b *builder) newHavocNumber(name string, domain term.Set) term.Term {
	return b.newVariable(term.Havoc, name, domain, true)
}

// newHavocBool returns a condition of which nothing is known. Traces try it as false first.
func (b *builder) newHavocBool(name string) term.Term {
	return b.Terms.EqualsAny(b.newVariable(term.Havoc, name, term.Between(0, 1), false), 1)
}

// newProofOnlyCondition returns a havoc condition that a search for traces takes to be false.
func (b *builder) newProofOnlyCondition(name string) term.Term {
	isFalse := func(x term.Term) term.Term { return b.Terms.EqualsAny(x, 0) }
	return b.Terms.Not(isFalse(b.newChoice(term.Variable{Name: name, Role: term.Havoc, Domain: term.Between(0, 1)}, isFalse)))
}

// newValue returns a choice among the values that have the given tags.
func (b *builder) newValue(role term.Role, name string, tags term.Set) symbolicValue {
	result := b.makeTagged(b.newVariable(role, name, tags, false))
	if tags.Contains(tagNumber) || tags.Contains(tagList) {
		result.number = b.newVariable(role, name+"#", integers, true)
	}
	return result
}

// computeLength returns the length of a value that is a list.
func (b *builder) computeLength(list symbolicValue) term.Term {
	if list.counts != nil {
		return list.number
	}
	t := b.Terms
	return t.Ite(t.EqualsAny(list.tag, tagList), t.Ite(t.In(list.number, positive), list.number, b.one), b.zero)
}

// countItem returns how often a value holds an item. That is 0 unless it is a list and the item is a string.
func (b *builder) countItem(list symbolicValue, item term.Term) term.Term {
	if list.counts != nil {
		return list.counts(item)
	}
	t := b.Terms
	possible := t.And(t.EqualsAny(list.tag, tagList), t.In(item, stringTags))
	if possible == term.False {
		return b.zero
	}
	return t.Ite(t.And(possible, b.newProofOnlyCondition("an item of a parameter")), t.Add(b.one, b.newHavocNumber("duplicates", naturals)), b.zero)
}

// hasNoEmptyItem returns when a value is not a list that holds the empty string, which a reference cannot store.
func (b *builder) hasNoEmptyItem(v symbolicValue) term.Term {
	return b.Terms.Not(b.Terms.In(b.countItem(v, b.Terms.Const(tagEmpty)), positive))
}

// combineNumbers returns the result of an arithmetic operator, given its result on integers.
func (b *builder) combineNumbers(x, y symbolicValue, result term.Term) symbolicValue {
	whole, fractional := b.classifyOperands(x, y)
	otherwise := b.makeTagged(b.null)
	if fractional != term.False {
		otherwise = b.selectValue(fractional, b.newValue(term.Havoc, "arithmetic on fractions", numericTags), otherwise)
	}
	return b.selectValue(whole, b.makeNumber(result), otherwise)
}

// classifyOperands returns when two values are integers, and when they are numbers of which one is a fraction.
func (b *builder) classifyOperands(x, y symbolicValue) (whole, fractional term.Term) {
	t := b.Terms
	if x.tag == b.number && y.tag == b.number {
		return term.True, term.False
	}
	whole = t.And(t.EqualsAny(x.tag, tagNumber), t.EqualsAny(y.tag, tagNumber))
	return whole, t.And(t.In(x.tag, numericTags), t.In(y.tag, numericTags),
		t.Or(t.In(x.tag, tagFamily(fractions)), t.In(y.tag, tagFamily(fractions))))
}

// add returns x + sign*y, for a sign of 1 or -1.
func (b *builder) add(x term.Term, sign int64, y term.Term) term.Term {
	if b.Terms.Node(x).Op == term.OpIte && b.Terms.Node(y).Op == term.OpIte {
		x, y = b.compact(x), b.compact(y)
	}
	if sign < 0 {
		return b.Terms.Sub(x, y)
	}
	return b.Terms.Add(x, y)
}

// AddNumbers returns x + y. Unlike a plain sum of terms, it does not multiply the cases of its operands.
func (b *builder) AddNumbers(x, y term.Term) term.Term { return b.add(x, 1, y) }

// clampToZero returns max(x, 0).
func (b *builder) clampToZero(x term.Term) term.Term { return b.Terms.SaturatingSub(x, b.zero) }

// compareNumbers returns when x and y are numbers and x - y is in the set.
func (b *builder) compareNumbers(x, y symbolicValue, set term.Set) term.Term {
	t := b.Terms
	whole, fractional := b.classifyOperands(x, y)
	if fractional != term.False {
		fractional = t.And(fractional, b.newHavocBool("a comparison of fractions"))
	}
	return t.Or(t.And(whole, t.In(b.add(x.number, -1, y.number), set)), fractional)
}

func (b *builder) areEqual(x, y symbolicValue) term.Term {
	t := b.Terms
	equal := t.Equal(x.tag, y.tag)
	if equal == term.False {
		return equal
	}
	if whole := t.And(t.EqualsAny(x.tag, tagNumber), t.EqualsAny(y.tag, tagNumber)); whole != term.False {
		equal = t.And(equal, t.Or(t.Not(whole), t.EqualsAny(b.add(x.number, -1, y.number), 0)))
	}
	if lists := t.And(t.EqualsAny(x.tag, tagList), t.EqualsAny(y.tag, tagList)); lists != term.False {
		sameItems := t.And(t.Equal(b.computeLength(x), b.computeLength(y)), t.Not(b.newHavocBool("a difference between lists")))
		equal = t.And(equal, t.Or(t.Not(lists), sameItems))
	}
	return equal
}

// parseDigits converts a string of digits to its number.
func (b *builder) parseDigits(x symbolicValue) symbolicValue {
	t := b.Terms
	digits := t.In(x.tag, tagFamily(digitStrings))
	if digits == term.False {
		return x
	}
	unmentioned := term.Between(digitStrings, digitStrings+familySize/2-1)
	number := b.newChoice(term.Variable{Name: "digits", Role: term.Havoc, Domain: naturals, Numeric: true}, func(n term.Term) term.Term {
		return t.Or(t.Not(t.In(x.tag, unmentioned)), t.And(t.EqualsAny(x.tag, digitStrings), t.EqualsAny(n, 0)),
			t.And(t.EqualsAny(x.tag, digitStrings+1), t.EqualsAny(n, 1)))
	})
	for _, tag := range b.literals.digits {
		if n, _ := strconv.ParseInt(b.literals.values[tag].Text(), 10, 64); n <= largestExact {
			number = t.Ite(t.EqualsAny(x.tag, tag), t.Const(n), number)
		}
	}
	return b.selectValue(digits, b.makeNumber(number), x)
}
