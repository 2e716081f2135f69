package expr

import "github.com/temper/temper/value"

// ParseStatement parses an effect.
func ParseStatement(text string, locate Locator) (*Statement, *Error) {
	return parse(text, locate, (*parser).statement)
}

func (p *parser) statement() *Statement {
	start, s := p.token.start, &Statement{}
	switch next := p.peek(); next.text {
	case "=", "+=", "-=":
		s.Verb = map[string]Verb{"=": Set, "+=": Increase, "-=": Decrease}[next.text]
		s.Field = p.name()
		p.advance()
		s.Arg = p.sum()
	case "(":
		p.calledStatement(s)
	default:
		p.wordedStatement(s)
	}
	s.At = p.since(start)
	return s
}

func (p *parser) calledStatement(s *Statement) {
	pair := func(first, second func() *Node) (*Node, *Node) {
		p.open()
		a := first()
		p.expect(",")
		return a, second()
	}
	switch p.token.text {
	case "append":
		s.Verb = Append
		s.Field, s.Arg = pair(p.name, p.sum)
	case "remove":
		s.Verb = Remove
		s.Field, s.Arg = pair(p.name, p.sum)
	case "remove_at":
		s.Verb = RemoveAt
		s.Field, s.Arg = pair(p.name, p.sum)
	case "schedule":
		s.Verb = Schedule
		s.Subject, s.Arg = pair(p.quoted, p.integer)
	case "schedule_at":
		s.Verb = ScheduleAt
		s.Subject, s.Field = pair(p.quoted, p.name)
	case "spawn":
		s.Verb = Spawn
		s.Type, s.Subject = pair(p.quoted, p.quoted)
		p.spawnOptions(s)
	default:
		p.unexpected("append, remove, remove_at, schedule, schedule_at or spawn")
	}
	p.expect(")")
}

func (p *parser) spawnOptions(s *Statement) {
	for s.Copy == nil && p.accept(",") {
		switch {
		case p.token.text == "copy" && p.peek().text == "(":
			p.open()
			for more := true; more; more = p.accept(",") {
				s.Copy = append(s.Copy, p.name())
			}
			p.expect(")")
		case s.Field == nil:
			s.Field = p.name()
		case s.Arg == nil:
			s.Arg = p.sum()
		default:
			p.unexpected("`copy(...)`")
		}
	}
}

func (p *parser) wordedStatement(s *Statement) {
	s.Worded = true
	switch {
	case p.accept("increment"):
		s.Verb = Increase
		p.amount(s)
	case p.accept("decrement"):
		s.Verb = Decrease
		p.amount(s)
	case p.accept("set"):
		s.Verb, s.Field = Set, p.word(Name)
		if p.token.text != "true" && p.token.text != "false" {
			p.unexpected("true or false")
		}
		s.Arg = p.constant()
	case p.accept("emit"):
		s.Verb, s.Subject = Emit, p.textOf(p.rest("the name of an event"))
	case p.accept("trigger"):
		s.Verb, s.Subject = Call, p.textOf(p.rest("the name of an outside call"))
	case p.accept("schedule_at"):
		s.Verb, s.Field, s.Subject = ScheduleAt, p.word(Name), p.label()
	default:
		p.unexpected("an effect such as `n += 1` or `append(tags, 'new')`")
	}
}

func (p *parser) amount(s *Statement) {
	s.Field = p.word(Name)
	switch {
	case !p.accept("by"):
		s.Arg = &Node{Value: value.OfInt(1), At: s.Field.At}
	case p.token.kind == wordToken:
		s.Arg = p.word(Param)
	default:
		s.Arg, s.ByCount = p.integer(), true
	}
}
