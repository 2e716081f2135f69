package simulate

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/textio"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

// Step is the result of one command.
type Step struct {
	Line    int    `json:"line"` // the caller numbers the lines
	Command string `json:"command"`
	Action  string `json:"action,omitempty"` // that the end of a call or a delivery sent
	From    string `json:"from,omitempty"`
	To      string `json:"to,omitempty"`
	// Kind and Reason are set if the transaction was refused, and Refusal if that was at the request's own step.
	Kind       string       `json:"kind,omitempty"`
	Reason     string       `json:"reason,omitempty"`
	Refusal    *jit.Refusal `json:"refusal,omitempty"`
	Undeclared []string     `json:"undeclared,omitempty"`
	Reactions  []Reaction   `json:"reactions,omitempty"`
	Started    []Pending    `json:"started,omitempty"`
	Broken     []string     `json:"broken,omitempty"` // invariants and entry rules
	Records    []View       `json:"records,omitempty"`
	Failure    string       `json:"failure,omitempty"` // the expectation that was not met

	subject *transaction.Ref
}

// Reaction is one hop of a cascade.
type Reaction struct {
	Depth   int         `json:"depth"`
	Trigger string      `json:"trigger"`
	Entity  string      `json:"entity"`
	ID      string      `json:"id,omitempty"`
	Action  string      `json:"action,omitempty"`
	Outcome jit.Outcome `json:"outcome"`
	From    string      `json:"from,omitempty"`
	To      string      `json:"to,omitempty"`
	Reason  string      `json:"reason,omitempty"`
}

// Pending is a timer, a call or an asynchronous reaction that has not ended.
type Pending struct {
	Number int                     `json:"number"`
	Kind   transaction.PendingKind `json:"kind"`
	Entity string                  `json:"entity"`
	ID     string                  `json:"id"`
	Name   string                  `json:"name"` // the action of a timer, or the name of the call or trigger
}

// View is a record and the transactions that it can take part in.
type View struct {
	Entity  string       `json:"entity"`
	ID      string       `json:"id"`
	Status  string       `json:"status"`
	Fields  value.Object `json:"fields"`
	Actions []Option     `json:"actions"`
	Pending []Pending    `json:"pending,omitempty"`
}

// Option is an action that is enabled for a client, or the reason why it is not.
type Option struct {
	Action string   `json:"action"`
	Needs  []string `json:"needs,omitempty"`
	Reason string   `json:"reason,omitempty"`
}

func (s *Session) describeResult(step *Step, result *transaction.Result) {
	first := &result.Steps[0]
	if p := result.Request.Pending; p != nil && p.Name() != "" {
		step.Action = s.engine.ActionName(first.Entity, first.Action)
	}
	switch refusal := result.Refusal; {
	case refusal == nil:
		step.Undeclared = s.listUndeclared(first)
	case refusal.Reason == transaction.StepRefused || refusal.Reason == transaction.Overflow:
		step.Kind, step.Reason, step.Refusal = string(refusal.Cause.Kind), refusal.Cause.Reason(), refusal.Cause
	default:
		step.Kind, step.Reason = string(refusal.Reason), refusal.Message
	}
	for i := 1; i < len(result.Steps); i++ {
		r := &result.Steps[i]
		reaction := Reaction{
			Depth: r.Depth, Trigger: r.Trigger.Name, Entity: r.Trigger.Type, ID: r.ID, Action: r.Trigger.ActionName,
			Outcome: r.Outcome, From: s.engine.StateName(r.Entity, r.From), To: s.engine.StateName(r.Entity, r.To),
		}
		if r.Refusal != nil {
			reaction.Reason = r.Refusal.Reason()
		} else if r.EmptyField != "" {
			reaction.Reason = r.EmptyField + " is empty"
		}
		step.Reactions = append(step.Reactions, reaction)
	}
	for _, p := range result.Started {
		step.Started = append(step.Started, s.describePending(p))
	}
}

func (s *Session) listUndeclared(step *transaction.Step) []string {
	if !step.Stepped() {
		return nil
	}
	var names []string
	action := &s.engine.Entity(step.Entity).Actions[step.Action]
	for name := range step.Params {
		if !slices.ContainsFunc(action.Blocks[step.Block].Params, func(p ir.Param) bool { return action.Params[p.ID] == name }) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (s *Session) describePending(p *transaction.Pending) Pending {
	return Pending{Number: p.Number, Kind: p.Kind, Entity: s.engine.Entity(p.Entity).Name, ID: p.ID, Name: s.pendingName(p)}
}

func (s *Session) addView(step *Step, ref transaction.Ref) error {
	record, entity := s.store.Lookup(ref), s.engine.Entity(ref.Entity)
	s.answers.rewind()
	options, err := record.Enabled(s.store.View())
	view := View{Entity: entity.Name, ID: ref.ID, Status: record.Status(), Fields: record.Fields(), Actions: []Option{}}
	for _, o := range options {
		option := Option{Action: o.Action.Name(), Needs: o.Needs}
		if action := &entity.Actions[s.engine.ActionID(ref.Entity, option.Action)]; !action.AllowsClient() {
			option.Reason = "needs a sender in [" + strings.Join(action.Senders.Names(), ", ") + "]"
		} else if o.Refusal != nil {
			option.Reason = o.Refusal.Reason()
		}
		view.Actions = append(view.Actions, option)
	}
	for _, p := range s.store.AllPending() {
		if p.Ref == ref {
			view.Pending = append(view.Pending, s.describePending(p))
		}
	}
	step.Records = append(step.Records, view)
	return err
}

// Lines returns the text that is shown under the command. The lines are safe to print.
func (s *Step) Lines() []string {
	var lines []string
	add := func(depth int, format string, args ...any) {
		lines = append(lines, textio.SanitizeLine(strings.Repeat("  ", depth)+strings.TrimSpace(fmt.Sprintf(format, args...))))
	}
	if s.Kind != "" {
		add(1, "refused (%s): %s", s.Kind, s.Reason)
	} else if s.From != "" {
		add(1, "%s   %s -> %s", s.Action, s.From, s.To)
	}
	if s.Undeclared != nil {
		add(1, "not declared, so not stored: %s", strings.Join(s.Undeclared, ", "))
	}
	for i := range s.Reactions {
		r := &s.Reactions[i]
		add(r.Depth, "%s: %s   %s", r.Trigger, strings.Join(strings.Fields(r.Entity+" "+r.ID+" "+r.Action), " "), r.formatOutcome())
	}
	for _, p := range s.Started {
		add(1, "pending %s: %s", p.Kind, p.formatCommand())
	}
	for _, name := range s.Broken {
		add(1, "breaks the invariant %s", name)
	}
	for _, view := range s.Records {
		add(1, "%s", command{words: []string{view.Entity, view.ID, "is", view.Status}, values: view.Fields})
		for _, option := range view.Actions {
			add(2, "%s", option.format())
		}
		for _, p := range view.Pending {
			add(2, "* %s", p.formatCommand())
		}
	}
	if s.Failure != "" {
		add(1, "FAILED at line %d: %s", s.Line, s.Failure)
	}
	return lines
}

func (r *Reaction) formatOutcome() string {
	switch {
	case r.Outcome == jit.Accepted:
		return r.From + " -> " + r.To
	case r.Reason != "":
		return string(r.Outcome) + ": " + r.Reason
	}
	return string(r.Outcome)
}

// commandWords returns the command that performs the work.
func (p Pending) commandWords() []string {
	return []string{pendingVerbs[p.Kind], p.Entity, p.ID, p.Name, "number", strconv.Itoa(p.Number)}
}

func (p Pending) formatCommand() string { return formatLine(p.commandWords()...) }

func (o Option) format() string {
	switch {
	case o.Reason != "":
		return "- " + o.Action + ": " + o.Reason
	case o.Needs != nil:
		return "+ " + o.Action + ", given " + strings.Join(o.Needs, ", ")
	}
	return "+ " + o.Action
}
