package simulate

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/internal/textio"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

// Script returns the lines that replay a finding's trace. They expect each outcome that the trace shows.
func Script(tables *jit.Tables, f *finding.Finding, delivery finding.Delivery) []string {
	engine := transaction.NewEngine(tables)
	lines := []string{"# " + textio.SanitizeLine(f.Rule+": "+f.Message)}
	if delivery == finding.AsyncDelivery {
		lines = append(lines, "delivery async")
	}
	if generatesIDs(jitraw.Program(tables)) {
		lines = append(lines, "ids by-type")
	}
	creations, entryCreations := map[int][]string{}, map[int]*finding.Record{}
	for _, record := range f.Setup {
		index := min(max(record.Before, 0), len(f.Trace))
		if record.SameTransaction && index < len(f.Trace) {
			entryCreations[index] = &record
			continue
		}
		creations[index] = append(creations[index], command{words: []string{"new", record.Entity, record.ID}, values: record.Fields}.String())
	}
	for index := range len(f.Trace) + 1 {
		lines = append(lines, creations[index]...)
		if f.CycleStart != nil && *f.CycleStart == index {
			lines = append(lines, "cycle")
		}
		if index < len(f.Trace) {
			lines = append(lines, formatEntry(engine, &f.Trace[index], entryCreations[index])...)
		}
	}
	if f.Rule == "invariant-violated" && isCheckable(engine, f.Entity, f.Name) {
		lines = append(lines, formatLine("broken", f.Entity, f.Name))
	}
	return lines
}

func generatesIDs(program *ir.Program) (generates bool) {
	for _, entity := range program.Entities {
		ir.EachReaction(entity, func(_ ir.ActionID, trigger *ir.Trigger) { generates = generates || trigger.Resolver == ir.Create })
	}
	return generates
}

// isCheckable reports whether the command `broken` can decide an invariant from the store alone.
func isCheckable(engine *transaction.Engine, entityName, name string) bool {
	id, loaded := engine.EntityID(entityName)
	if !loaded {
		return false
	}
	entity, program := engine.Entity(id), jitraw.Program(engine.Tables())
	return slices.ContainsFunc(entity.Invariants, func(rule ir.Invariant) bool {
		readsOutside := false
		rule.Assert.Walk(func(x *ir.Expr) {
			readsOutside = readsOutside || x.Op.IsRelated() && entity.Links[x.Link].Target == ir.None || program.ComparesWithDeleted(entity, x)
		})
		return rule.Name == name && rule.Kind != ir.NoFurtherTransitions && !readsOutside
	})
}

// formatEntry returns the lines of one entry. Creation, unless it is nil, is in the same transaction.
func formatEntry(engine *transaction.Engine, entry *finding.Request, creation *finding.Record) []string {
	var lines []string
	for _, read := range entry.Reads {
		lines = append(lines, formatLine("given", read.Entity, read.Reference, read.Status))
	}
	c := buildCommand(engine, entry)
	if creation != nil {
		c.words, c.inputs = []string{"new", creation.Entity, creation.ID, "with", entry.Action}, creation.Fields
	}
	// An entry has the status after its own step, and a reaction may step the record again.
	status := entry.To
	var expectations []string
	for _, reaction := range entry.Reactions {
		if reaction.Entity == entry.Entity && reaction.ID == entry.ID {
			status = cmp.Or(reaction.To, status)
		}
		outcome := string(reaction.Outcome)
		if _, loaded := engine.EntityID(reaction.Entity); !loaded {
			outcome = string(jit.NotLoaded)
		}
		expectations = append(expectations, formatLine("reacted", reaction.Trigger, outcome))
	}
	if c.expected = []string{status}; entry.Refusal != "" {
		c.expected = []string{refused}
	}
	return slices.Concat(lines, []string{c.String()}, slices.Compact(expectations))
}

func buildCommand(engine *transaction.Engine, entry *finding.Request) command {
	c := command{words: []string{"send", entry.Entity, entry.ID, cmp.Or(entry.Trigger, entry.Action)}}
	entity, loaded := engine.EntityID(entry.Entity)
	if loaded {
		c.values = selectSourceParams(engine.Entity(entity), entry)
	}
	switch entry.Sender {
	case finding.TimerSender:
		c.words[0] = "fire"
	case finding.DeliverySender:
		c.words[0], c.values = "deliver", nil
	case finding.IntegrationSender:
		if entry.Failed {
			c.words[0] = "fail"
			c.setValue("error", value.OfString(cmp.Or(entry.Params["error"].Text(), entry.Params["error_message"].Text())))
			break
		}
		c.words[0], c.values = "succeed", entry.Params
		if entry.Action != "" && loaded && !slices.ContainsFunc(engine.Entity(entity).Calls, func(call ir.OutsideCall) bool {
			return call.Name == entry.Trigger && slices.Contains(call.OnSuccess, entry.Action)
		}) {
			c.words = append(c.words, "with", entry.Action)
		}
	default:
		if c.values = entry.Params; entry.Repeat > 1 {
			c.words = append(c.words, "times", strconv.FormatInt(entry.Repeat, 10))
		}
		return c
	}
	c.words = append(c.words, "number", strconv.Itoa(entry.Pending))
	return c
}

// selectSourceParams returns the parameters of an entry that have a `source`.
func selectSourceParams(entity *ir.Entity, entry *finding.Request) value.Object {
	var c command
	for _, param := range entity.HostParams {
		action := &entity.Actions[param.Action]
		if name := action.Params[param.Param]; param.Source != "" && action.Name == entry.Action && entry.Params[name].Kind() != value.Absent {
			c.setValue(name, entry.Params[name])
		}
	}
	return c.values
}
