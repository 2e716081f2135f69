package expr

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/value"
)

// MaxDepth is how deep `(`, `!` and `=>` may nest, and how many terms a sum may have.
const MaxDepth = 64

// ParseCondition parses a guard or an assertion. With a nil locate, columns count bytes of text.
func ParseCondition(text string, locate Locator) (*Node, *Error) {
	return parse(text, locate, (*parser).condition)
}

// ParseArgument parses a value: a constant, a name, a parameter, or a sum of them.
func ParseArgument(text string, locate Locator) (*Node, *Error) {
	return parse(text, locate, (*parser).sum)
}

type parser struct {
	scanner
	depth int
	// The function and the variable of the aggregate that is being parsed, if any.
	aggregateFunction, rangeVariable string
}

func parse[T any](text string, locate Locator, rule func(*parser) *T) (*T, *Error) {
	if locate == nil {
		locate = func(start, end int) finding.Position {
			return finding.Position{Line: 1, Column: start + 1, EndColumn: end + 1}
		}
	}
	p := parser{text: text, locate: locate}
	p.advance()
	tree := rule(&p)
	if p.token.kind != endToken {
		p.unexpected("the end of the text")
	}
	if p.err != nil {
		return nil, p.err
	}
	return tree, nil
}

func (p *parser) node(op Op, start int, args ...*Node) *Node {
	return &Node{Op: op, Args: args, At: p.since(start)}
}

func (p *parser) nested(rule func(*parser) *Node) *Node {
	p.depth++
	defer func() { p.depth-- }()
	if p.depth > MaxDepth {
		p.fail(p.token, Error{Message: fmt.Sprintf("the condition nests more than %d levels deep", MaxDepth), TooLarge: true})
		return &Node{}
	}
	return rule(p)
}

func (p *parser) condition() *Node { return p.nested((*parser).implication) }

func (p *parser) implication() *Node {
	start := p.token.start
	left := p.chain(Or, (*parser).conjunction)
	if !p.accept("=>") {
		return left
	}
	return p.node(Implies, start, left, p.condition())
}

func (p *parser) conjunction() *Node { return p.chain(And, (*parser).negation) }

func (p *parser) chain(op Op, operand func(*parser) *Node) *Node {
	start := p.token.start
	args := []*Node{operand(p)}
	for p.accept(symbols[op]) {
		args = append(args, operand(p))
	}
	if len(args) == 1 {
		return args[0]
	}
	return p.node(op, start, args...)
}

func (p *parser) negation() *Node {
	start := p.token.start
	switch {
	case p.accept("!"):
		return p.node(Not, start, p.nested((*parser).negation))
	case p.accept("("):
		inner := p.condition()
		p.expect(")")
		inner.Grouped = true
		return inner
	}
	if test := p.namedTest(); test != nil {
		return test
	}
	return p.comparison()
}

// namedTest parses a test that starts with its own name, or returns nil. Those words are free for variables too.
func (p *parser) namedTest() *Node {
	word, next := p.token, p.peek()
	switch {
	case next.text == "(":
		return p.calledTest(word)
	case next.kind == wordToken && next.text != "in" && next.text != "not":
		return p.wordedTest(word)
	}
	return nil
}

func (p *parser) calledTest(word token) *Node {
	var op Op
	var args []*Node
	switch word.text {
	case "empty":
		p.open()
		op, args = Empty, []*Node{p.name()}
	case "never":
		p.open()
		op, args = Ne, []*Node{{Op: Status, At: p.locate(word.start, word.end)}, p.label()}
	case "ordering":
		p.open()
		first := p.label()
		p.expect(",")
		op, args = Ordering, []*Node{first, p.label()}
	default:
		return nil
	}
	p.expect(")")
	return p.node(op, word.start, args...)
}

// open takes the name of a function and its parenthesis.
func (p *parser) open() {
	p.advance()
	p.expect("(")
}

func (p *parser) wordedTest(word token) *Node {
	operand := func() *Node {
		p.advance()
		return p.word(Name)
	}
	switch word.text {
	case "is_true":
		return operand()
	case "is_false":
		return p.node(Not, word.start, operand())
	case "min":
		return p.node(Ge, word.start, operand(), p.integer())
	case "max":
		return p.node(Lt, word.start, operand(), p.integer())
	case "list_length_min":
		return p.node(Ge, word.start, p.node(Len, word.start, operand()), p.integer())
	case "list_contains":
		list, item := operand(), p.rest("a value")
		if strings.Contains(item.text, "&&") || strings.Contains(item.text, "||") || strings.Contains(item.text, "=>") {
			p.fail(item, Error{
				Message: "`list_contains` would take all of this text as its value",
				Help:    "write `'value' in " + list.Name + "` to join it with other conditions",
			})
		}
		return p.node(In, word.start, p.textOf(item), list)
	}
	return nil
}

var comparisons = []Op{Eq, Ne, Lt, Le, Gt, Ge}

func (p *parser) comparison() *Node {
	start := p.token.start
	left := p.sum()
	for _, op := range comparisons {
		if p.accept(symbols[op]) {
			test := p.node(op, start, left, p.sum())
			if slices.ContainsFunc(comparisons, func(op Op) bool { return symbols[op] == p.token.text }) {
				p.fail(p.token, Error{Message: "comparisons do not chain", Help: "write `a <= b && b <= c`"})
			}
			return test
		}
	}
	switch {
	case p.accept("in"):
		return p.node(In, start, left, p.members())
	case p.accept("not"):
		p.expect("in")
		return p.node(NotIn, start, left, p.members())
	case left.Op != Name && left.Op != Param && left.Op != Member && !left.isBooleanAggregate() && left.Value.Kind() != value.Bool:
		p.unexpected("a comparison")
	}
	return left
}

func (p *parser) members() *Node {
	start := p.token.start
	if !p.accept("[") {
		return p.name()
	}
	var items []*Node
	for more := p.token.text != "]"; more; more = p.accept(",") {
		item := p.constant()
		if item == nil {
			p.unexpected("a constant such as 'Open' or 3")
		}
		items = append(items, item)
	}
	p.expect("]")
	return p.node(List, start, items...)
}

func (p *parser) sum() *Node {
	start := p.token.start
	total := p.product()
	for terms := 1; p.token.text == "+" || p.token.text == "-"; terms++ {
		if terms == MaxDepth {
			p.fail(p.token, Error{Message: fmt.Sprintf("the sum has more than %d terms", MaxDepth), TooLarge: true})
		}
		op := Add
		if p.advance().text == "-" {
			op = Sub
		}
		total = p.node(op, start, total, p.product())
	}
	return total
}

func (p *parser) product() *Node {
	start := p.token.start
	left := p.value()
	if p.token.text != "*" {
		return left
	}
	operator := p.advance()
	right := p.value()
	if left.Value.Kind() != value.Int && right.Value.Kind() != value.Int || p.token.text == "*" {
		p.fail(operator, Error{Message: "a product has two factors, and one must be an integer constant", Help: "write it as `3 * n`"})
	}
	return p.node(Mul, start, left, right)
}

func (p *parser) value() *Node {
	start, next := p.token.start, p.peek().text
	switch {
	case next == "(" && AggregateForm(p.token.text) != "":
		return p.aggregate()
	case p.token.text == "len" && next == "(":
		p.open()
		list := p.name()
		p.expect(")")
		return p.node(Len, start, list)
	case p.token.kind == wordToken && next == "[":
		entity := p.word(Name)
		p.advance()
		reference := p.param()
		if reference == nil {
			reference = p.name()
		}
		p.expect("]")
		p.expect(".")
		return p.node(Related, start, entity, reference, p.field())
	}
	return p.argument()
}

func (p *parser) argument() *Node {
	if constant := p.constant(); constant != nil {
		return constant
	}
	if param := p.param(); param != nil {
		return param
	}
	if p.token.kind != wordToken {
		p.unexpected("a value")
	}
	return p.field()
}

// param returns nil if no `params.p` comes next.
func (p *parser) param() *Node {
	if !p.accept("params") {
		return nil
	}
	p.expect(".")
	return p.word(Param)
}

func (p *parser) field() *Node {
	if start := p.token.start; p.accept("status") {
		return p.node(Status, start)
	}
	return p.name()
}

// constant returns nil if none comes next.
func (p *parser) constant() *Node {
	first := p.token
	var v value.Value
	switch {
	case first.kind == digitsToken || first.text == "-":
		return p.integer()
	case first.kind == quotedToken:
		return p.quoted()
	case p.accept("true"), p.accept("false"):
		v = value.OfBool(first.text == "true")
	case p.accept("null"):
		v = value.OfNull()
	default:
		return nil
	}
	return &Node{Value: v, At: p.since(first.start)}
}

func (p *parser) integer() *Node {
	start, sign := p.token.start, ""
	if p.accept("-") {
		sign = "-"
	}
	if p.token.kind != digitsToken {
		p.unexpected("a whole number")
	}
	digits := p.advance()
	n, err := strconv.ParseInt(sign+digits.text, 10, 64)
	if err != nil {
		p.fail(digits, Error{Message: "the number does not fit in 64 bits"})
	}
	return &Node{Value: value.OfInt(n), At: p.since(start)}
}

func (p *parser) quoted() *Node {
	if p.token.kind != quotedToken {
		p.unexpected("a string in single quotes")
		return &Node{}
	}
	t := p.advance()
	return p.textOf(token{text: t.text[1 : len(t.text)-1], start: t.start + 1, end: t.end - 1})
}

// label parses the name of a state or an action, quoted or bare, as a string.
func (p *parser) label() *Node {
	if p.token.kind == wordToken {
		return p.textOf(p.advance())
	}
	return p.quoted()
}

func (p *parser) textOf(t token) *Node {
	return &Node{Value: value.OfString(t.text), At: p.locate(t.start, t.end)}
}

// name parses a field of this record or, inside an aggregate, of the record that it binds.
func (p *parser) name() *Node {
	if member := p.member(); member != nil {
		return member
	}
	return p.plainName()
}

func (p *parser) plainName() *Node {
	switch p.token.text {
	case "status", "true", "false", "null", "in", "not", "params":
		p.unexpected("the name of a field")
	}
	return p.word(Name)
}

func (p *parser) word(op Op) *Node {
	if p.token.kind != wordToken {
		p.unexpected("a name")
	}
	t := p.advance()
	return &Node{Op: op, Name: t.text, At: p.locate(t.start, t.end)}
}
