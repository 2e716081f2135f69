package jit

import (
	"errors"
	"unsafe"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/value"
)

var errForeignHandle = errors.New("the record, handle and parameters are not of the same entity, action and tables")

var foreignHandleSite = site{err: errForeignHandle}

// Result says whether a step was accepted. It is a small value that stays true when the record moves on.
type Result struct {
	// Four fields in four words is the most that Go keeps in registers. One more makes a step three times as slow.
	site   *site
	from   ir.StateID
	kind   value.Kind // of the value that failed a test
	packed packed
}

// packed is a number, or else a text as its length and address.
type packed struct {
	n    int64
	text *byte
}

// site is one way in which a step can end. Sites are made with the tables, so that ending costs no allocation.
type site struct {
	accepted bool
	kind     Kind
	action   *Action
	block    *block
	index    int   // of the clause or the parameter
	err      error // the step could not be evaluated

	reference *referenceTest // if the clause is one
	expected  string         // the reference's value, once that test has failed
}

// foundValue is as much of the value that failed a test as a refusal shows.
type foundValue struct {
	kind value.Kind
	n    int64 // an Int, a Bool, or the length of a List
	text string
}

// refuse returns the result of a step that ended here because of v.
func (s *site) refuse(r *Record, v value.Value) Result {
	result := Result{site: s, from: r.status, kind: v.Kind(), packed: packed{n: v.Int() + int64(len(v.Items()))}}
	if text := v.Text(); text != "" {
		result.packed = packed{int64(len(text)), unsafe.StringData(text)}
	}
	return result
}

func (r Result) found() foundValue {
	if r.packed.text != nil {
		return foundValue{kind: r.kind, text: unsafe.String(r.packed.text, r.packed.n)}
	}
	return foundValue{kind: r.kind, n: r.packed.n}
}

func failed(err error) Result { return Result{site: &site{err: err}} }

// Accepted reports whether the step was, or would be, taken.
func (r Result) Accepted() bool { return r.site.accepted }

// Err returns nil for an accepted step. Otherwise it builds a [*Refusal], unless the World failed: then that is the
// error.
func (r Result) Err() error {
	if r.site.accepted || r.site.err != nil {
		return r.site.err
	}
	return r.refusal()
}

// Block returns which of the action's blocks the status chose, counting from 0 in written order, or -1.
func (r Result) Block() int {
	if r.site.block == nil {
		return ir.None
	}
	return r.site.block.index
}
