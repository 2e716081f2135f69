package spec

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/spec/expr"
)

// The senders that are not entity types.
const (
	ClientSender      = "client"
	TimerSender       = "timer"
	IntegrationSender = "integration"
)

var builtinSenders = []string{ClientSender, TimerSender, IntegrationSender}

// Senders is the `senders` key of an action.
type Senders struct {
	At    finding.Position // of the key
	Items []Sender
}

// Sender is one item of `senders`.
type Sender struct {
	Name   Name // ClientSender, TimerSender, IntegrationSender or an entity type
	Action Name // for `Type.Action`; otherwise empty
}

// String returns the item as it is written.
func (s Sender) String() string {
	if s.Action.Text == "" {
		return s.Name.Text
	}
	return s.Name.Text + "." + s.Action.Text
}

// IsType reports whether the sender is the reactions of an entity type.
func (s Sender) IsType() bool {
	return s.Action.Text != "" || !slices.Contains(builtinSenders, s.Name.Text)
}

// FormatSenders returns the TOML line that lists the given senders.
func FormatSenders(senders []string) string {
	quoted := make([]string, len(senders))
	for i, sender := range senders {
		quoted[i] = strconv.Quote(sender)
	}
	return "senders = [" + strings.Join(quoted, ", ") + "]"
}

// Texts returns the items as they are written.
func (s *Senders) Texts() []string {
	texts := make([]string, len(s.Items))
	for i, item := range s.Items {
		texts[i] = item.String()
	}
	return texts
}

// readSenders reads the key of one block. It covers all blocks of the action, so those that have it must agree.
func (r *reader) readSenders(t *node, action *Action) {
	list := t.Get("senders")
	if list == nil {
		return
	}
	senders, seen := &Senders{At: r.keyAt(list)}, uniqueNames{}
	for _, item := range list.Items {
		if r.declareUnique(seen, "the sender", r.nameIn(item)) {
			senders.Items = append(senders.Items, r.readSender(item))
		}
	}
	r.senders = append(r.senders, senders.Items...)
	if action.Senders == nil {
		action.Senders = senders
	} else if first := action.Senders.Texts(); !slices.Equal(slices.Sorted(slices.Values(first)), slices.Sorted(maps.Keys(seen))) {
		r.report(badValue, senders.At, "`senders` covers all blocks of %s, and differs from the list on line %d", action.Name.Text, action.Senders.At.Line).
			Help = "remove it, or write " + FormatSenders(first)
	}
}

func (r *reader) readSender(item *node) Sender {
	entity, action, qualified := strings.Cut(item.Text, ".")
	locate := r.source.Within(item)
	sender := Sender{Name: Name{entity, locate(0, len(entity))}}
	if qualified && (entity == "" || action == "") {
		r.reportInvalidValue(item, `"client", "timer", "integration", "Type" or "Type.Action"`)
		return Sender{}
	}
	if qualified {
		sender.Action = Name{action, locate(len(entity)+1, len(item.Text))}
	}
	if sender.IsType() {
		r.recordActionUse(sender.Name, sender.Action)
	}
	return sender
}

// checkSenders resolves the types in a file's `senders`, and reports each of its triggers, spawns, timers and callbacks
// that the `senders` of the target leave out.
func (l *linker) checkSenders(r *reader) {
	if r.Entity == nil {
		return
	}
	for _, sender := range r.senders {
		if sender.Name.Text != "" && sender.IsType() && l.lookUp(r, sender.Name.Text) == nil && !l.failed[normalizeTypeName(sender.Name.Text)] {
			l.reportMissingSender(r, sender.Name)
		}
	}
	for _, timeout := range r.Entity.Timeouts {
		r.checkSender(r.Entity, timeout.Action, TimerSender, "")
	}
	for _, action := range r.Entity.Actions {
		if action.steps {
			l.checkSentBy(r, action)
		}
	}
	for _, call := range r.Entity.Integrations {
		if r.Entity.Starts(call) {
			r.checkCallbackSenders(call)
		}
	}
}

func (l *linker) checkSentBy(r *reader, action *Action) {
	for _, trigger := range action.Triggers {
		r.checkSender(l.lookUp(r, trigger.Type.Text), trigger.Action, r.typeName, action.Name.Text)
	}
	for _, call := range action.Calls {
		r.checkCallbackSenders(call)
	}
	for _, b := range action.Blocks {
		for _, s := range b.Effects {
			switch {
			case b.Kind == Output || s.Subject == nil:
			case s.Verb == expr.Spawn:
				r.checkSender(l.lookUp(r, nameOf(s.Type).Text), nameOf(s.Subject), r.typeName, action.Name.Text)
			case s.Verb == expr.Schedule || s.Verb == expr.ScheduleAt:
				r.checkSender(r.Entity, nameOf(s.Subject), TimerSender, "")
			}
		}
	}
}

func (r *reader) checkCallbackSenders(call *Call) {
	for _, callback := range append(slices.Clip(call.OnSuccess), call.OnFailure) {
		r.checkSender(r.Entity, callback, IntegrationSender, "")
	}
}

// checkSender reports an action of target whose `senders` leave out sender. sourceAction is empty unless sender is a type.
func (r *reader) checkSender(target *Entity, sent Name, sender, sourceAction string) {
	if target == nil || target.actions[sent.Text] == nil || target.actions[sent.Text].Senders == nil {
		return
	}
	senders := target.actions[sent.Text].Senders
	if slices.ContainsFunc(senders.Items, func(s Sender) bool {
		return s.Name.Text == sender && (s.Action.Text == "" || s.Action.Text == sourceAction)
	}) {
		return
	}
	f := r.report(badValue, sent.At, "the `senders` of %s.%s leave out %#q, which sends it here", target.Name.Text, sent.Text,
		Sender{Name{Text: sender}, Name{Text: sourceAction}})
	f.Name = sent.Text
	f.Help = fmt.Sprintf("at %s:%d, write %s", senders.At.File, senders.At.Line, FormatSenders(append(senders.Texts(), sender)))
}

func (l *linker) reportMissingSender(r *reader, name Name) {
	suggestion := l.findMisspelledType(name.Text)
	if suggestion == "" {
		suggestion, _ = findNearest(name.Text, slices.Values(builtinSenders), 1)
	}
	if suggestion != "" {
		f := r.report(unknownName, name.At, "there is no sender %#q", name.Text)
		f.Name = name.Text
		proposeFix(f, name.Text, suggestion)
		return
	}
	f := r.report(unknownType, name.At, "the sender %s is not a loaded type", name.Text)
	f.Name, f.Help = name.Text, "add the directory that holds its spec with another --specs-dir, or name client, timer or integration"
}

// Starts reports whether some step of e starts an integration.
func (e *Entity) Starts(integration *Call) bool {
	action := e.actions[integration.Trigger]
	return e.triggered[integration.Trigger] || integration.Kind == "webhook" && action != nil && action.steps
}
