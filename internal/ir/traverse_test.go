package ir

import (
	"reflect"
	"testing"
)

func TestTheFirstBlockThatFitsTakesAState(t *testing.T) {
	t.Parallel()
	action := &Action{Blocks: []Block{{From: []StateID{1}}, {From: []StateID{1, 2}}, {}, {From: []StateID{0}}}}
	got := BlockStates(&Entity{States: make([]State, 4)}, action)
	if want := [][]StateID{{1}, {2}, {0, 3}, nil}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestWrittenFieldsListsEffectsAndStoredParameters(t *testing.T) {
	t.Parallel()
	block := &Block{
		Effects: []Effect{{Op: Set, Field: 1}, {Op: ScheduleAt, Field: 2}, {Op: Spawn, Field: None}, {Op: Spawn, Field: 3}},
		Params:  []Param{{Store: 4}, {Store: None}},
	}
	if got, want := block.WrittenFields(), []FieldID{1, 3, 4}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
