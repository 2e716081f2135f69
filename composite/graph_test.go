package composite_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/temper/temper/composite"
	"github.com/temper/temper/spec"
)

// newGraph loads one type for each entry, whose value is the rest of its file.
func newGraph(bodies map[string]string) *composite.Graph {
	sources := map[string][]byte{}
	for name, body := range bodies {
		sources[name+".ioa.toml"] = fmt.Appendf(nil, "automaton = { name = %q, states = ['S'], initial = 'S' }\n%s", name, body)
	}
	return composite.New(spec.LoadSources(sources))
}

// sendingAction returns an action with one trigger, which has the given extra keys.
func sendingAction(name, target, targetAction, keys string) string {
	return fmt.Sprintf("[[action]]\nname = %q\n[[action.triggers]]\nname = 'send%[1]s'\nkind = 'entity'\ntarget_entity = %q\ntarget_action = %q\n%s\n",
		name, target, targetAction, keys)
}

const sameID = "resolve_target = { kind = 'same_id' }"

func checkEqual[T any](t *testing.T, name string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", name, diff)
	}
}

func TestLinksOfEveryKind(t *testing.T) {
	g := newGraph(map[string]string{
		"A": `invariant = [{ name = "Few", assert = "count(b in B) <= 3 && B[b_id].status != null" }]` + "\n" +
			sendingAction("Static", "B", "Go", "resolve_target = { kind = 'static', entity_id = 'main' }\ndelivery = 'async'") +
			sendingAction("Create", "B", "Go", "resolve_target = { kind = 'create' }") +
			sendingAction("Unloaded", "Missing", "Go", sameID),
		"B": `action = [{ name = "Go", guard = "A[Id].status == 'S' || A[Id].status == null" }]`,
	})
	readOfA := composite.Link{Kind: composite.Read, From: "B", To: "A", Loaded: true, Action: "Go", Reference: "Id"}
	unloaded := composite.Link{
		Kind: composite.Reaction, From: "A", To: "Missing", Action: "Unloaded", Reference: "Id", Name: "sendUnloaded", TargetAction: "Go",
	}
	checkEqual(t, "Links", g.Links(), []composite.Link{
		{Kind: composite.Aggregate, From: "A", To: "B", Loaded: true},
		{Kind: composite.Read, From: "A", To: "B", Loaded: true, Reference: "b_id"},
		{Kind: composite.Reaction, From: "A", To: "B", Loaded: true, Action: "Static", Reference: "=main", Name: "sendStatic", TargetAction: "Go", Async: true},
		{Kind: composite.Reaction, From: "A", To: "B", Loaded: true, Action: "Create", Name: "sendCreate", TargetAction: "Go"},
		unloaded,
		readOfA,
	})
	checkEqual(t, "LinksFrom", g.LinksFrom("B"), []composite.Link{readOfA})
	checkEqual(t, "LinksTo", g.LinksTo("Missing"), []composite.Link{unloaded})
	checkEqual(t, "Types", g.Types(), []string{"A", "B"})
}

func TestCyclesOfTypesAndOfActions(t *testing.T) {
	g := newGraph(map[string]string{
		"Ping":   sendingAction("Hit", "Pong", "Hit", sameID),
		"Pong":   sendingAction("Hit", "Ping", "Hit", sameID),
		"Client": sendingAction("Ask", "Server", "Serve", sameID) + "[[action]]\nname = 'Reply'",
		"Server": sendingAction("Serve", "Client", "Reply", sameID),
		"Tree":   sendingAction("Touch", "Tree", "Touch", "resolve_target = { kind = 'field', id_field = 'parent_id' }"),
		"Source": sendingAction("Poke", "Tree", "Touch", sameID),
	})
	checkEqual(t, "Components", g.Components(), [][]string{{"Client", "Server"}, {"Ping", "Pong"}, {"Source", "Tree"}})
	checkEqual(t, "Cycles", g.Cycles(), [][]string{{"Client", "Server"}, {"Ping", "Pong"}, {"Tree"}})
	checkEqual(t, "ReactionCycles", g.ReactionCycles(), [][]string{{"Ping.Hit", "Pong.Hit"}, {"Tree.Touch"}})
}

func TestATypeWithALoadErrorIsNotLoaded(t *testing.T) {
	g := newGraph(map[string]string{
		"Broken": "no_such_key = 1",
		"Reader": `action = [{ name = "Go", guard = "Broken[id_of].status == 'S' && exists(b in Broken where b.key == Id)" }]`,
	})
	checkEqual(t, "Components", g.Components(), [][]string{{"Reader"}})
	checkEqual(t, "Links", g.Links(), []composite.Link{{Kind: composite.Read, From: "Reader", To: "Broken", Action: "Go", Reference: "id_of"}})
}
