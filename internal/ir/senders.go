package ir

import (
	"slices"

	"github.com/temper/temper/spec"
)

func compileSenders(source *spec.Senders) *Senders {
	if source == nil {
		return nil
	}
	senders := &Senders{}
	for _, item := range source.Items {
		switch {
		case item.IsType():
			senders.Reactions = append(senders.Reactions, ReactionSender{Type: item.Name.Text, Action: item.Action.Text})
		case item.Name.Text == spec.ClientSender:
			senders.Client = true
		case item.Name.Text == spec.TimerSender:
			senders.Timer = true
		default:
			senders.Integration = true
		}
	}
	return senders
}

// Names returns the items of the `senders` key: the types in written order, then timer, integration and client.
func (s *Senders) Names() []string {
	var names []string
	for _, reaction := range s.Reactions {
		names = append(names, spec.Sender{Name: spec.Name{Text: reaction.Type}, Action: spec.Name{Text: reaction.Action}}.String())
	}
	if s.Timer {
		names = append(names, spec.TimerSender)
	}
	if s.Integration {
		names = append(names, spec.IntegrationSender)
	}
	if s.Client {
		names = append(names, spec.ClientSender)
	}
	return names
}

// InferSenders returns the `senders` that admit every trigger, spawn, timer, declared callback and webhook of the
// program that sends an action, or nil if none does. [spec.FormatSenders] gives the line to write.
func (p *Program) InferSenders(entity EntityID, action ActionID) []string {
	target := p.Entities[entity]
	name := target.Actions[action].Name
	senders := Senders{
		Timer:  slices.ContainsFunc(target.Timeouts, func(t Timeout) bool { return t.Action == action }),
		Client: slices.ContainsFunc(target.Webhooks, func(w Webhook) bool { return w.Action == action }),
		Integration: slices.ContainsFunc(target.Calls, func(c OutsideCall) bool {
			return c.OnFailure == name || slices.Contains(c.OnSuccess, name)
		}),
	}
	for effect := range target.Effects() {
		senders.Timer = senders.Timer || (effect.Op == Schedule || effect.Op == ScheduleAt) && effect.Name == name
	}
	for _, source := range p.Entities {
		sends := false
		EachReaction(source, func(_ ActionID, t *Trigger) { sends = sends || t.Target == entity && t.Action == action })
		if sends {
			senders.Reactions = append(senders.Reactions, ReactionSender{Type: source.Name})
		}
	}
	return senders.Names()
}
