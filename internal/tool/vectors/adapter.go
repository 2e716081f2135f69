package vectors

import (
	"errors"
	"fmt"
	"io"

	"github.com/temper/temper/internal/textio"
	"github.com/temper/temper/internal/transaction"
	"github.com/temper/temper/jit"
)

// hello is the first line in each direction. An adapter that does not know its tables' digest leaves that out.
type hello struct {
	Protocol Protocol `json:"protocol"`
	Digest   string   `json:"digest,omitempty"`
}

// reply is an adapter's line for one question.
type reply struct {
	Name string `json:"name"`
	Skip string `json:"skip,omitempty"` // why
	*Outcome
}

// Serve is the adapter for temper's own runtime. It answers questions until its input ends.
func Serve(tables *jit.Tables, in io.Reader, out io.Writer) error {
	lines, engine := textio.NewLineReader(in, maxLine), transaction.NewEngine(tables)
	var protocol Protocol
	for {
		line, err := lines.Next()
		var response []byte
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
		case protocol.IsKnown():
			response, err = answerQuestion(engine, protocol, line)
		default:
			var greeting hello
			err = decode(line, &greeting)
			if protocol = greeting.Protocol; !protocol.IsKnown() {
				protocol = TransactionProtocol
			}
			response = encodeJSON(hello{protocol, tables.Digest()})
		}
		if err == nil {
			_, err = out.Write(response)
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", lines.Number, err)
		}
	}
}

func answerQuestion(engine *transaction.Engine, protocol Protocol, line []byte) ([]byte, error) {
	var q Question
	if err := decode(line, &q); err != nil {
		return nil, err
	}
	outcome, reason := q.computeOutcome(engine, protocol)
	if reason != nil {
		return encodeJSON(reply{Name: q.Name, Skip: reason.Error()}), nil //nolint:nilerr // the question is skipped
	}
	return encodeJSON(reply{Name: q.Name, Outcome: outcome}), nil
}
