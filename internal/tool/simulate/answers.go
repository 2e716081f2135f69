package simulate

import (
	"context"
	"fmt"
	"slices"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/spec"
)

// answers holds the `given` lines of the next request.
type answers struct {
	queue []answer
}

type answer struct {
	entity, id, status string
	matchesAnyID       bool // id is the name of a reference
	used               bool
}

func (a *answers) rewind() {
	for i := range a.queue {
		a.queue[i].used = false
	}
}

// next returns the first unused answer for a record, or else the last one again.
func (a *answers) next(entity, id string) (status string) {
	for i := range a.queue {
		if answer := &a.queue[i]; answer.entity == entity && (answer.id == id || answer.matchesAnyID) {
			if status = answer.status; !answer.used {
				answer.used = true
				break
			}
		}
	}
	return status
}

func (a *answers) readStatus(_ context.Context, entity, id string) (string, error) {
	return a.next(entity, id), nil
}

// readExists takes a `ref` to name a record, unless an answer that no read has used says that there is none.
func (a *answers) readExists(_ context.Context, entity, id string) (bool, error) {
	i := slices.Index(a.queue, answer{entity: entity, id: id})
	if i >= 0 {
		a.queue[i].used = true
	}
	return i < 0, nil
}

func (a *answers) readDeleted(entity, id string) bool {
	return a.next(entity, id) == spec.DeletedStatus
}

func (s *Session) addAnswer(in *invocation) error {
	given := answer{entity: in.words[0], id: in.words[1], status: in.words[2]}
	isRead := false
	program := jitraw.Program(s.engine.Tables())
	for _, entity := range program.Entities {
		isRead = isRead || slices.Contains(program.ListOutsideRefs(entity), given.entity)
		for id, link := range entity.Links {
			if link.Type == given.entity {
				isRead = true
				given.matchesAnyID = given.matchesAnyID || link.Field > ir.IDField && ir.ReferenceName(entity, ir.LinkID(id)) == given.id
			}
		}
	}
	if !isRead {
		return fmt.Errorf("no spec reads the status of a %s", given.entity)
	}
	if entity, loaded := s.engine.EntityID(given.entity); loaded {
		declaresDeleted := s.engine.Entity(entity).FindState(spec.DeletedStatus) != ir.None
		if declaresDeleted || given.status != "" && given.status != spec.DeletedStatus {
			return fmt.Errorf("%s is loaded, so a reference finds its real record; make one with: %s",
				given.entity, formatLine("restore", given.entity, "ID", given.status))
		}
	}
	s.answers.queue = append(s.answers.queue, given)
	return nil
}
