package simulate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/spec"
)

const (
	refused = "refused"
	// notPending is the kind of refusal of a command that names work which is not pending.
	notPending = "not-pending"
	// maxRepeats is the limit of `times`.
	maxRepeats = 20_000_000
)

func (s *Session) createRecord(in *invocation) error {
	entity, err := s.findEntity(in.words[0])
	if err != nil {
		return err
	}
	if in.words[1] == "" {
		return fmt.Errorf("a new %s needs an id", in.words[0])
	}
	request := transaction.Create(entity, in.words[1], in.values)
	if name, hasAction := in.options["with"]; hasAction {
		request.Action, request.Inputs, request.Params = s.engine.ActionID(entity, name), in.inputs, in.values
		if request.Action == ir.None {
			return fmt.Errorf("%s has no action %q", in.words[0], name)
		}
	}
	if err := s.runRequest(in, request, 1); err != nil {
		return err
	}
	if refusal := s.last.Refusal; refusal != nil && in.expected == nil && (refusal.Reason == transaction.Invalid || refusal.Reason == transaction.Exists) {
		return errors.New(refusal.Message)
	}
	return nil
}

func (s *Session) sendAction(in *invocation) error {
	ref, _, err := s.findRecord(in.words)
	if err != nil {
		return err
	}
	times, err := in.parseCount("times", 1)
	if err != nil {
		return err
	}
	if times > maxRepeats {
		return fmt.Errorf("too-large: a request can be sent up to %d times", maxRepeats)
	}
	request := transaction.Send(ref.Entity, ref.ID, s.engine.ActionID(ref.Entity, in.words[2]), in.values)
	request.Sender = in.options["by"]
	if err := s.validateSender(request.Sender); err != nil {
		return err
	}
	if request.Action == ir.None {
		_, err := s.store.Lookup(ref).Entity().Action(in.words[2])
		in.step.Refusal, _ = errors.AsType[*jit.Refusal](err)
		s.refuseCommand(in, ref, string(jit.UnknownAction), in.step.Refusal.Reason())
		return nil
	}
	return s.runRequest(in, request, times)
}

// validateSender rejects an action that a loaded type lacks. A type need not be loaded, since `senders` may name any.
func (s *Session) validateSender(sender string) error {
	entityName, action, hasAction := strings.Cut(sender, ".")
	entity, loaded := s.engine.EntityID(entityName)
	isKeyword := entityName == spec.ClientSender || entityName == spec.TimerSender || entityName == spec.IntegrationSender
	if hasAction && (isKeyword || loaded && s.engine.ActionID(entity, action) == ir.None) {
		return fmt.Errorf("the sender %q is not client, timer, integration, a type or an action of a type", sender)
	}
	return nil
}

func (in *invocation) parseCount(option string, defaultCount int64) (int64, error) {
	text, given := in.options[option]
	if !given {
		return defaultCount, nil
	}
	count, err := strconv.ParseInt(text, 10, 64)
	if err != nil || count < 1 {
		return 0, fmt.Errorf("%s takes an integer above 0, found %q", option, text)
	}
	return count, nil
}

func (s *Session) fireTimer(in *invocation) error {
	return s.runPending(in, "fire", func(p *transaction.Pending) (transaction.Request, error) {
		request := transaction.Fire(p)
		request.Params = in.values // those with a `source`
		return request, nil
	})
}

func (s *Session) deliverReaction(in *invocation) error {
	return s.runPending(in, "deliver", func(p *transaction.Pending) (transaction.Request, error) { return transaction.Fire(p), nil })
}

func (s *Session) succeedCall(in *invocation) error {
	return s.runPending(in, "succeed", func(p *transaction.Pending) (transaction.Request, error) {
		name, named := in.options["with"]
		action := s.engine.ActionID(p.Entity, name)
		switch {
		case named && action == ir.None:
			return transaction.Request{}, fmt.Errorf("%s has no action %q", in.words[0], name)
		case named && len(p.Call.OnSuccess) > 0:
			return transaction.Request{}, fmt.Errorf(`the call %s has on_success, so it takes no "with"`, p.Call.Name)
		}
		return transaction.Succeed(p, action, in.values), nil
	})
}

func (s *Session) failCall(in *invocation) error {
	return s.runPending(in, "succeed", func(p *transaction.Pending) (transaction.Request, error) {
		request := transaction.Fail(p, "failed")
		if text, given := in.values["error"]; given {
			request.Error = text.Text()
		}
		request.Params = in.values // those with a `source`
		return request, nil
	})
}

// pendingVerbs holds the command that performs each kind of work. A call may also `fail`.
var pendingVerbs = map[transaction.PendingKind]string{
	transaction.Timeout: "fire", transaction.Schedule: "fire", transaction.Call: "succeed", transaction.Delivery: "deliver",
}

// pendingName returns the word by which a command names work.
func (s *Session) pendingName(p *transaction.Pending) string {
	return cmp.Or(p.Name(), s.engine.ActionName(p.Entity, p.Action))
}

// runPending performs the oldest work that a command names, or the one with its number.
func (s *Session) runPending(in *invocation, verb string, newRequest func(*transaction.Pending) (transaction.Request, error)) error {
	entity, err := s.findEntity(in.words[0])
	if err != nil {
		return err
	}
	number, err := in.parseCount("number", 0)
	if err != nil {
		return err
	}
	ref, all := transaction.Ref{Entity: entity, ID: in.words[1]}, s.store.AllPending()
	i := slices.IndexFunc(all, func(p *transaction.Pending) bool {
		return p.Ref == ref && pendingVerbs[p.Kind] == verb && s.pendingName(p) == in.words[2] && (number == 0 || int64(p.Number) == number)
	})
	if i < 0 {
		s.refuseCommand(in, ref, notPending, fmt.Sprintf("%s has no such pending work as %s", s.engine.Format(ref), in.words[2]))
		return nil
	}
	request, err := newRequest(all[i])
	if err != nil {
		return err
	}
	return s.runRequest(in, request, 1)
}

// refuseCommand ends a command for which there is no transaction to run.
func (s *Session) refuseCommand(in *invocation, ref transaction.Ref, kind, reason string) {
	s.last, s.answers.queue = nil, nil
	in.step.subject, in.step.Kind, in.step.Reason = &ref, kind, reason
	in.step.From = s.statusOf(ref)
	in.step.To = in.step.From
	in.step.Failure = s.checkExpectation(in.expected, in.step)
}

func (s *Session) statusOf(ref transaction.Ref) string {
	if record := s.store.Lookup(ref); record != nil {
		return record.Status()
	}
	return ""
}

// runRequest runs a request until it is refused or has committed so many times, and describes the last transaction.
func (s *Session) runRequest(in *invocation, request transaction.Request, times int64) error {
	defer func() { s.answers.queue = nil }()
	step := in.step
	step.subject, step.From = &request.Ref, s.statusOf(request.Ref)
	for range times {
		if err := errors.Join(in.ctx.Err(), s.runTransaction(request)); err != nil {
			return err
		}
		if !s.last.Committed() {
			break
		}
	}
	step.To, step.Broken = s.statusOf(request.Ref), s.invariants.listBroken()
	s.describeResult(step, s.last)
	step.Failure = s.checkExpectation(in.expected, step)
	return nil
}

func (s *Session) runTransaction(request transaction.Request) (err error) {
	s.answers.rewind()
	lastID := s.lastID
	if s.last, err = s.store.Run(request); err != nil {
		return err
	}
	if s.last.Committed() {
		for i := range s.last.Steps {
			if step := &s.last.Steps[i]; step.Created != nil {
				s.order = append(s.order, step.Ref)
			}
		}
		s.invariants.noteCommit(s.last)
	} else {
		s.lastID = lastID
	}
	if s.ITF == nil || !s.last.Committed() && request.Pending == nil {
		return nil
	}
	entry := s.engine.Describe(s.last)
	if request.IsBareCreation() {
		entry.Action = creationAction
	}
	return s.addState(entry)
}

// checkExpectation says how a result differs from the words after the arrow. With none, it must be accepted.
func (s *Session) checkExpectation(expected []string, step *Step) string {
	isRefusedState := func(state ir.State) bool { return state.Name == refused }
	expectsRefusal := len(expected) == 2 ||
		len(expected) == 1 && expected[0] == refused && !slices.ContainsFunc(s.engine.Entity(step.subject.Entity).States, isRefusedState)
	switch {
	case expectsRefusal && step.Kind == "":
		return "expected a refusal"
	case len(expected) == 2 && expected[1] != step.Kind:
		return fmt.Sprintf("expected a refusal of the kind %s, found %s", expected[1], step.Kind)
	case expectsRefusal && len(expected) == 1 && step.Kind == notPending:
		return "expected the work to be pending"
	case expectsRefusal:
	case step.Kind != "":
		return "expected it to be accepted"
	case expected != nil && expected[0] != step.To:
		return fmt.Sprintf("expected the status %s, found %s", expected[0], step.To)
	}
	return ""
}

// AcceptOutcome is for a line that was typed interactively. If that was a request with no expectation, its outcome is
// not a failure, and the returned line expects that outcome.
func (s *Step) AcceptOutcome(line string) string {
	c, _ := parseCommand(line) // it has run
	if s.From == "" && s.Kind == "" || c.expected != nil {
		return line
	}
	if s.Failure, c.expected = "", []string{s.To}; s.Kind != "" {
		c.expected = []string{refused, s.Kind}
	}
	return c.String()
}
