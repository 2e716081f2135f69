package expr

import "strings"

// ParseRelatedTest parses the assertion of a cross-invariant, `related(Box, box_id).Color in ["red"]`, to the tree of
// `Box[box_id].Color in ['red']`. The field is always a Name.
func ParseRelatedTest(text string, locate Locator) (*Node, *Error) {
	return parse(text, locate, (*parser).relatedTest)
}

func (p *parser) relatedTest() *Node {
	start := p.token.start
	p.expect("related")
	p.expect("(")
	entity := p.word(Name)
	p.expect(",")
	reference := p.word(Name)
	p.expect(")")
	p.expect(".")
	related, op := p.node(Related, start, entity, reference, p.word(Name)), In
	if p.accept("not") {
		op = NotIn
	}
	p.expect("in")
	listStart := p.token.start
	p.expect("[")
	var items []*Node
	for more := true; more; more = p.accept(",") {
		if p.token.text == `"` && strings.Contains(p.text[p.token.end:], `"`) {
			end := p.token.end + strings.Index(p.text[p.token.end:], `"`) + 1
			p.token = token{kind: quotedToken, text: p.text[p.token.start:end], start: p.token.start, end: end}
		}
		items = append(items, p.quoted())
	}
	p.expect("]")
	return p.node(op, start, related, p.node(List, listStart, items...))
}
