package vectors

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

type key struct{ entity, id string }

// world takes each record from its source when it is first asked for.
type world struct {
	tables          *jit.Tables
	source          func(key) (Record, bool)
	listed          []Record            // as the source gave them
	live            map[key]*jit.Record // nil for one that does not exist, or whose type is not loaded
	created         []*jit.Record
	generatedCount  int
	outsideStatuses map[key]string
	// listMembers, if it is set, gives the records to list when a group of an aggregate is read.
	listMembers func(aggregate *jit.Aggregate, group string) []Record
}

func newWorld(tables *jit.Tables, source func(key) (Record, bool)) *world {
	return &world{tables: tables, source: source, live: map[key]*jit.Record{}, outsideStatuses: map[key]string{}}
}

// Record implements [jit.World].
func (w *world) Record(entity, id string) (*jit.Record, error) {
	if r, seen := w.live[key{entity, id}]; seen {
		return r, nil
	}
	if listed, exists := w.source(key{entity, id}); exists {
		return w.load(listed)
	}
	w.live[key{entity, id}] = nil
	return nil, nil
}

// load lists a record, unless its id has been looked up before.
func (w *world) load(listed Record) (r *jit.Record, err error) {
	k := key{listed.Entity, listed.ID}
	if r, seen := w.live[k]; seen {
		return r, nil
	}
	w.listed = append(w.listed, listed)
	if e, unknown := w.tables.Entity(listed.Entity); unknown == nil {
		r, err = e.Restore(listed.ID, listed.Status, listed.Fields)
	} else {
		w.outsideStatuses[k] = listed.Status
	}
	w.live[k] = r
	return r, err
}

// Status implements [jit.Outside].
func (w *world) Status(entity, id string) (string, error) {
	_, err := w.Record(entity, id)
	return w.outsideStatuses[key{entity, id}], err
}

// Add implements [jit.World].
func (w *world) Add(r *jit.Record) error {
	w.created = append(w.created, r)
	return nil
}

// NewID implements [jit.World].
func (w *world) NewID(string, []int) string {
	w.generatedCount++
	return fmt.Sprint("new-", w.generatedCount)
}

// resolve finds a request's record and action.
func (w *world) resolve(request *Request) (*jit.Record, *jit.Action, error) {
	r, err := w.Record(request.Entity, request.ID)
	if err != nil {
		return nil, nil, err
	}
	if r == nil {
		return nil, nil, fmt.Errorf("there is no %s %q", request.Entity, request.ID)
	}
	action, err := r.Entity().Action(request.Action)
	return r, action, err
}

func (w *world) run(request *Request) (*jit.Cascade, error) {
	r, action, err := w.resolve(request)
	if err != nil {
		return nil, err
	}
	return action.Run(r, action.Params(request.Params), w)
}

// outcome describes what run gave.
func (w *world) outcome(cascade *jit.Cascade, err error) (*Outcome, error) {
	o := &Outcome{Accepted: err == nil}
	if refusal, refused := errors.AsType[*jit.Refusal](err); refused {
		o.Refusal, cascade = refusal.Kind, &jit.Cascade{}
	} else if err != nil {
		return nil, err
	}
	for i := range cascade.Reactions {
		if r := &cascade.Reactions[i]; r.Outcome != jit.NotSent && r.Outcome != jit.NotLoaded {
			o.Reactions = append(o.Reactions, Reaction{r.Entity, r.ID, r.Action, r.Outcome})
		}
	}
	o.Records = slices.Clone(w.listed)
	for i, listed := range o.Records {
		if r := w.live[key{listed.Entity, listed.ID}]; r != nil {
			o.Records[i] = recordOf(r)
		}
	}
	for _, r := range w.created {
		o.Records = append(o.Records, recordOf(r))
	}
	return o, nil
}

func recordOf(r *jit.Record) Record {
	fields := r.Fields()
	maps.DeleteFunc(fields, func(_ string, v value.Value) bool { return v.Kind() == value.Null })
	return Record{r.Entity().Name(), r.ID(), r.Status(), fields}
}
