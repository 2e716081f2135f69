package simulate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

// Session is a store, and the commands that act on it.
type Session struct {
	// ITF, if it is set, gets a state for each transaction that changes the store.
	ITF *ITF

	engine     *transaction.Engine
	store      *transaction.Memory
	order      []transaction.Ref // the records, in the order of their creation
	invariants *invariantMonitor
	answers    answers
	last       *transaction.Result

	idsByType bool
	lastID    int // the number in the last generated id, unless idsByType is set
}

// New returns a session with no records.
func New(tables *jit.Tables) *Session {
	s := &Session{}
	s.reset(tables)
	return s
}

func (s *Session) reset(tables *jit.Tables) {
	s.engine = transaction.NewEngine(tables)
	s.store = transaction.NewMemory(s.engine)
	s.store.Options.OutsideStatus, s.store.Options.Deleted = s.answers.readStatus, s.answers.readDeleted
	s.store.Options.OutsideExists, s.store.Options.GenerateID = s.answers.readExists, s.generateID
	s.invariants = newInvariantMonitor(s.store)
}

func (s *Session) generateID(entity ir.EntityID, route []int) string {
	if s.idsByType {
		return s.store.GenerateID(entity, route)
	}
	for {
		s.lastID++
		if id := "new-" + strconv.Itoa(s.lastID); entity == ir.None || s.store.Lookup(transaction.Ref{Entity: entity, ID: id}) == nil {
			return id
		}
	}
}

// verb is one kind of command.
type verb struct {
	name, usage        string
	minWords, maxWords int      // after the name, not counting options
	options            []string // the keywords that may follow, each with one word
	takesValues        bool     // name=value pairs
	takesExpectation   bool     // words after an arrow
	run                func(*Session, *invocation) error
}

// invocation is a command that fits its verb.
type invocation struct {
	command // words holds neither the verb nor the options
	ctx     context.Context
	options map[string]string
	step    *Step
}

const expectationUsage = " [-> STATUS | -> refused [KIND]]"

var verbs = []verb{
	{"new", "TYPE ID [INPUT=VALUE...] [with ACTION [PARAM=VALUE...]]", 2, 2, []string{"with"}, true, true, (*Session).createRecord},
	{"restore", "TYPE ID STATUS [FIELD=VALUE...]", 3, 3, nil, true, false, (*Session).restoreRecord},
	{"send", "TYPE ID ACTION [PARAM=VALUE...] [by SENDER] [times N]", 3, 3, []string{"by", "times"}, true, true, (*Session).sendAction},
	{"fire", "TYPE ID ACTION [number N]", 3, 3, []string{"number"}, true, true, (*Session).fireTimer},
	{"deliver", "TYPE ID TRIGGER [number N]", 3, 3, []string{"number"}, false, true, (*Session).deliverReaction},
	{"succeed", "TYPE ID CALL [REPLY=VALUE...] [with ACTION] [number N]", 3, 3, []string{"with", "number"}, true, true, (*Session).succeedCall},
	{"fail", "TYPE ID CALL [error=TEXT] [number N]", 3, 3, []string{"number"}, true, true, (*Session).failCall},
	{"expect", "TYPE ID [status=STATUS] [FIELD=VALUE...]", 2, 2, nil, true, false, (*Session).expectFields},
	{"reacted", "TRIGGER accepted|refused|queued|not-sent|too-deep|not-loaded", 2, 2, nil, false, false, (*Session).expectReaction},
	{"broken", "TYPE INVARIANT", 2, 2, nil, false, false, (*Session).expectBroken},
	{"show", "[TYPE [ID]]", 0, 2, nil, false, false, (*Session).showRecords},
	{"given", "TYPE ID STATUS", 3, 3, nil, false, false, (*Session).addAnswer},
	{"cycle", "", 0, 0, nil, false, false, (*Session).startCycle},
	{"delivery", "async", 1, 1, nil, false, false, (*Session).setDelivery},
	{"ids", "by-type", 1, 1, nil, false, false, (*Session).setIDs},
}

var errRetiredCommand = errors.New(`the commands "model" and "pin" no longer exist: a reference finds the record whose id it holds.
To write a saved trace again, run: temper verify --format json -o report.json; temper simulate --report report.json --save FILE
To convert a script by hand, delete these lines and store the id in the reference, as in: send Trip t1 Plan bike_id=b1`)

func (v *verb) formatUsage() string {
	usage := strings.TrimSpace(v.name + " " + v.usage)
	if v.takesExpectation {
		usage += expectationUsage
	}
	return usage
}

// Usage lists the commands, one in each line.
func Usage() string {
	var lines []string
	for i := range verbs {
		lines = append(lines, "  "+verbs[i].formatUsage())
	}
	return strings.Join(lines, "\n")
}

// Do runs one line. It returns nil for a line with no command, and an error for one that is not valid. An expectation
// that is not met is not an error: see [Step.Failure].
func (s *Session) Do(ctx context.Context, line string) (*Step, error) {
	c, err := parseCommand(line)
	if err != nil || c.words == nil && c.values == nil && c.expected == nil {
		return nil, err
	}
	if c.words != nil && (c.words[0] == "pin" || c.words[0] == "model") {
		return nil, errRetiredCommand
	}
	i := slices.IndexFunc(verbs, func(v verb) bool { return c.words != nil && v.name == c.words[0] })
	if i < 0 {
		return nil, errors.New("a line starts with one of these commands:\n" + Usage())
	}
	in := &invocation{command: c, ctx: ctx, step: &Step{Command: c.String()}}
	if !verbs[i].bindWords(in) {
		return nil, errors.New("usage: " + verbs[i].formatUsage())
	}
	if e := c.expected; e != nil && len(e) != 1 && (len(e) != 2 || e[0] != refused) {
		return nil, errors.New("after -> comes a status, or refused and optionally a kind of refusal")
	}
	if err := verbs[i].run(s, in); err != nil {
		return nil, err
	}
	return in.step, nil
}

// bindWords moves the options out of in.words, and reports whether the command fits the verb.
func (v *verb) bindWords(in *invocation) bool {
	words := in.words[1:]
	in.words, in.options = words[:min(len(words), v.maxWords)], map[string]string{}
	for pair := range slices.Chunk(words[len(in.words):], 2) {
		if _, repeated := in.options[pair[0]]; repeated || len(pair) != 2 || !slices.Contains(v.options, pair[0]) {
			return false
		}
		in.options[pair[0]] = pair[1]
	}
	return len(in.words) >= v.minWords && (in.values == nil || v.takesValues) && (in.expected == nil || v.takesExpectation)
}

func (s *Session) findEntity(name string) (ir.EntityID, error) {
	if id, loaded := s.engine.EntityID(name); loaded {
		return id, nil
	}
	return ir.None, fmt.Errorf("unknown entity type %q", name)
}

// findRecord returns the record that the first two words name.
func (s *Session) findRecord(words []string) (transaction.Ref, *jit.Record, error) {
	entity, err := s.findEntity(words[0])
	if err != nil {
		return transaction.Ref{}, nil, err
	}
	ref := transaction.Ref{Entity: entity, ID: words[1]}
	record := s.store.Lookup(ref)
	if record == nil {
		err = fmt.Errorf("there is no %s %q; make it with: %s", words[0], words[1], formatLine("new", words[0], words[1]))
	}
	return ref, record, err
}

func (s *Session) restoreRecord(in *invocation) error {
	entity, err := s.findEntity(in.words[0])
	if err != nil {
		return err
	}
	ref := transaction.Ref{Entity: entity, ID: in.words[1]}
	record, err := jitraw.Entity(s.engine.Tables(), entity).Restore(ref.ID, in.words[2], in.values)
	switch {
	case err != nil:
		return err
	case s.store.Lookup(ref) != nil:
		return fmt.Errorf("%s exists already", s.engine.Format(ref))
	}
	s.store.Put(record)
	if timeout := s.engine.NewTimeout(entity, record); timeout != nil {
		s.store.Start(timeout)
	}
	s.order = append(s.order, ref)
	s.invariants.noteWrites([]transaction.Write{{Ref: ref, After: record}}, s.engine.Contributions(entity, record))
	in.step.subject, in.step.Broken = &ref, s.invariants.listBroken()
	return s.addState(finding.Request{Entity: in.words[0], ID: ref.ID, Action: creationAction})
}

func (s *Session) expectFields(in *invocation) error {
	_, record, err := s.findRecord(in.words)
	if err != nil {
		return err
	}
	var mismatches []string
	for _, name := range slices.Sorted(maps.Keys(in.values)) {
		actual := record.Get(name)
		if name == "status" {
			actual = value.OfString(record.Status())
		} else if _, err := record.Entity().Field(name); err != nil && actual.Kind() == value.Null {
			return err
		}
		if !actual.Equal(in.values[name]) {
			mismatches = append(mismatches, fmt.Sprintf("expected %s = %s, found %s", name, in.values[name], actual))
		}
	}
	in.step.Failure = strings.Join(mismatches, "; ")
	return nil
}

func (s *Session) expectReaction(in *invocation) error {
	trigger, expected := in.words[0], in.words[1]
	var outcomes []string
	for i := 1; s.last != nil && i < len(s.last.Steps); i++ {
		if step := &s.last.Steps[i]; step.Trigger.Name == trigger {
			outcomes = append(outcomes, string(step.Outcome))
		}
	}
	switch {
	case outcomes == nil:
		in.step.Failure = "the last request did not come to a trigger " + trigger
	case !slices.Contains(outcomes, expected):
		in.step.Failure = fmt.Sprintf("expected %s, found %s", expected, strings.Join(slices.Compact(outcomes), ", "))
	}
	return nil
}

func (s *Session) expectBroken(in *invocation) error {
	entity, err := s.findEntity(in.words[0])
	if err != nil {
		return err
	}
	invariants, name := s.engine.Entity(entity).Invariants, in.words[1]
	i := slices.IndexFunc(invariants, func(rule ir.Invariant) bool { return rule.Name == name && rule.Kind != ir.NoFurtherTransitions })
	if i < 0 {
		return fmt.Errorf("%s has no invariant %q that is an assertion or an ordering", in.words[0], name)
	}
	if !slices.ContainsFunc(s.store.Records(entity), func(r *jit.Record) bool {
		return s.invariants.isBroken(transaction.Ref{Entity: entity, ID: r.ID()}, &invariants[i])
	}) {
		in.step.Failure = fmt.Sprintf("expected %s to be false on some %s", name, in.words[0])
	}
	return nil
}

func (s *Session) showRecords(in *invocation) error {
	for _, ref := range s.order {
		if slices.Equal([]string{s.engine.Entity(ref.Entity).Name, ref.ID}[:len(in.words)], in.words) {
			if err := s.addView(in.step, ref); err != nil {
				return err
			}
		}
	}
	if in.step.Records == nil {
		return errors.New("there is no such record; make one with: new TYPE ID")
	}
	return nil
}

// AddView adds to a step its record as it is now, with its pending work, enabled actions and the reasons for the others.
func (s *Session) AddView(step *Step) error {
	if step.subject == nil || s.store.Lookup(*step.subject) == nil {
		return nil
	}
	return s.addView(step, *step.subject)
}

func (s *Session) startCycle(*invocation) error {
	if s.ITF != nil {
		s.ITF.markLoop()
	}
	return nil
}

func (s *Session) setDelivery(in *invocation) error {
	err := s.checkSetting(in, "delivery", "async")
	if err == nil {
		s.reset(jitraw.New(jitraw.Program(s.engine.Tables()).WithAsyncDelivery()))
	}
	return err
}

func (s *Session) setIDs(in *invocation) error {
	err := s.checkSetting(in, "ids", "by-type")
	s.idsByType = s.idsByType || err == nil
	return err
}

func (s *Session) checkSetting(in *invocation, name, setting string) error {
	switch {
	case in.words[0] != setting:
		return fmt.Errorf("usage: %s %s", name, setting)
	case s.order != nil:
		return fmt.Errorf("%s must come before the first record", name)
	}
	return nil
}
