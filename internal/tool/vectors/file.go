package vectors

import (
	"bufio"
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/temper/temper/internal/textio"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/value"
)

// Protocol is the version of the protocol, and the format of a file.
type Protocol int

// The protocols.
const (
	// CascadeProtocol tests a step with its cascade, as [jit.Action.Run] runs it.
	CascadeProtocol Protocol = 1
	// TransactionProtocol tests a transaction: senders, aborts, lost reactions, store constraints and pending work too.
	TransactionProtocol Protocol = 2
)

// IsKnown reports whether this version of temper speaks the protocol.
func (p Protocol) IsKnown() bool { return p == CascadeProtocol || p == TransactionProtocol }

// maxLine is the maximum size in bytes of a line of a file or of the protocol.
const maxLine = 16 << 20

// File is the vectors of one set of tables.
type File struct {
	Header
	Vectors []Vector
}

// Header is the first line of a file.
type Header struct {
	Format Protocol `json:"format"`
	Digest string   `json:"digest"`
	Count  int      `json:"vectors"`
	// Uncovered names the blocks, clauses and reactions for which no values were found.
	Uncovered []string `json:"uncovered,omitempty"`
}

// Vector is a question and its right answer.
type Vector struct {
	Question
	Expect Outcome `json:"expect"`
}

// Question is all the records that exist, and a request to one of them.
type Question struct {
	Name    string   `json:"name"`
	Records []Record `json:"records"`
	Pending []Work   `json:"pending,omitempty"`
	Request Request  `json:"request"`
}

// Work is a pending timer, call or asynchronous reaction.
type Work struct {
	Kind    transaction.PendingKind `json:"kind"`
	Entity  string                  `json:"entity"`
	ID      string                  `json:"id"`
	Name    string                  `json:"name,omitempty"` // of the call or trigger
	Action  string                  `json:"action"`         // to send; for a call, the one that started it
	Params  values                  `json:"params,omitempty"`
	Seconds int64                   `json:"seconds,omitzero"`
	At      time.Time               `json:"at,omitzero"`
}

// Record is one record, with the fields that are not null. One of a type that is not loaded has only a status.
type Record struct {
	Entity string `json:"entity"`
	ID     string `json:"id"`
	Status string `json:"status"`
	Fields values `json:"fields"`
}

type values = map[string]value.Value

// Request is an action for a record.
type Request struct {
	Entity string `json:"entity"`
	ID     string `json:"id"`
	Action string `json:"action"`
	Params values `json:"params"`

	// The remaining fields belong to [TransactionProtocol].
	Sender string `json:"sender,omitempty"` // as an item of `senders`; empty for a client
	Create bool   `json:"create,omitzero"`  // Params holds the inputs of a new record
	Work   *int   `json:"work,omitzero"`    // the index in Question.Pending of the work to perform
	Error  string `json:"error,omitempty"`  // if that is a call, it fails with this text
}

// Outcome is the result of a request.
type Outcome struct {
	Accepted  bool       `json:"accepted"`
	Refusal   jit.Kind   `json:"refusal,omitempty"`
	Reactions []Reaction `json:"reactions,omitempty"` // those that were due, in order
	Records   []Record   `json:"records"`             // all of them, afterwards
	Pending   []Work     `json:"pending,omitempty"`   // all of it, afterwards
}

// Reaction is one hop of a cascade.
type Reaction struct {
	Entity  string      `json:"entity"`
	ID      string      `json:"id"`
	Action  string      `json:"action"`
	Outcome jit.Outcome `json:"outcome"`
}

// Encoded is a [File] whose vectors are lines of JSON, which take a fraction of the memory.
type Encoded struct {
	Header
	lines [][]byte
}

// Write writes the file as JSON Lines.
func (f *Encoded) Write(w io.Writer) error {
	out := bufio.NewWriterSize(w, 64<<10)
	for _, line := range append([][]byte{encodeJSON(f.Header)}, f.lines...) {
		_, _ = out.Write(line) // Flush returns the first error
	}
	return out.Flush()
}

// encodeJSON returns one line.
func encodeJSON[T Header | Vector | Question | hello | reply | string](v T) []byte {
	line, _ := json.Marshal(v, json.Deterministic(true)) // values always encode
	return append(line, '\n')
}

// insertName gives the line of a vector its name, which is its first key.
func insertName(line []byte, name string) []byte {
	before, after, _ := bytes.Cut(line, []byte(`""`))
	return slices.Concat(before, bytes.TrimSpace(encodeJSON(name)), after)
}

// Read reads a whole file.
func Read(r io.Reader) (*File, error) {
	from, f := textio.NewLineReader(r, maxLine), &File{}
	line, err := from.Next()
	if err == nil && (json.Unmarshal(line, &f.Header) != nil || f.Format == 0) || errors.Is(err, io.EOF) {
		return nil, errors.New("it is no file of vectors: its first line gives no format")
	}
	if err == nil && !f.Format.IsKnown() {
		return nil, fmt.Errorf("it is of format %d, and this version of temper reads formats up to %d", f.Format, TransactionProtocol)
	}
	for err == nil {
		if line, err = from.Next(); err == nil {
			err = f.add(line)
		}
	}
	switch {
	case !errors.Is(err, io.EOF):
		return nil, fmt.Errorf("line %d: %w", from.Number, err)
	case len(f.Vectors) != f.Count:
		return nil, fmt.Errorf("its first line counts %d vectors, and it has %d", f.Count, len(f.Vectors))
	}
	return f, nil
}

func (f *File) add(line []byte) error {
	var v Vector
	if err := decode(line, &v); err != nil {
		return err
	}
	if v.Name == "" || v.Records == nil || v.Expect.Records == nil {
		return errors.New(`a vector needs "name", "records", "request" and "expect"`)
	}
	f.Vectors = append(f.Vectors, v)
	return nil
}

// decode reads a line that is one JSON value. An unknown key is an error, since a misspelt one would go unchecked.
func decode[T any](line []byte, into *T) error {
	err := json.Unmarshal(line, into, json.RejectUnknownMembers(true))
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("it is not JSON: %w", syntax.Err)
	}
	if unknown, ok := errors.AsType[*json.SemanticError](err); ok && errors.Is(err, json.ErrUnknownName) {
		return fmt.Errorf("unknown key %s", unknown.JSONPointer)
	}
	return err
}
