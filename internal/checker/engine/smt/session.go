package smt

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"
)

// resourceUnits is Z3's deterministic measure of work (rlimit). A million takes a few tenths of a second.
type resourceUnits int64

// queryCost is charged for each query in addition to Z3's count, so that a budget also ends a long series of trivial
// queries.
const queryCost resourceUnits = 200

// checkResult is Z3's reply to check-sat.
type checkResult uint8

const (
	unknownResult checkResult = iota
	sat
	unsat
)

// session is the exchange with a subprocess for one query. After a failure err is set, and every check returns
// unknownResult.
type session struct {
	process   *subprocess
	pending   strings.Builder // commands that have no reply, sent with the next query
	remaining resourceUnits
	err       error
}

// reset clears Z3's state, and sets the budget that the following queries share.
func (s *session) reset(budget resourceUnits) {
	s.pending.Reset()
	s.enqueue("(reset)")
	s.remaining = budget
}

func (s *session) enqueue(commands ...string) {
	for _, command := range commands {
		s.pending.WriteString(command)
		s.pending.WriteByte('\n')
	}
}

func (s *session) assert(conditions ...string) { s.enqueue(apply("assert", and(conditions...))) }

func (s *session) declare(sort string, names ...string) {
	for _, name := range names {
		s.enqueue(apply("declare-const", name, sort))
	}
}

// selfTest checks that the program answers one satisfiable and one unsatisfiable query correctly, before any proof
// relies on it.
func (s *session) selfTest() {
	s.reset(10_000)
	s.declare("Int", "x")
	if (s.checkWith("(< 0 x 2)") != sat || s.checkWith("(< 0 x 1)") != unsat) && s.err == nil {
		s.err = errors.New("it does not answer the simplest queries")
	}
}

// query runs a command that has one reply, within the budget. It reports false if Z3 exceeded the budget or failed.
func (s *session) query(command string) (sexpr, bool) {
	if s.remaining <= 0 {
		return sexpr{}, false
	}
	return s.exchange(fmt.Sprintf("(set-option :rlimit %d)\n%s\n(set-option :rlimit 0)", s.remaining, command))
}

// exchange sends command between two readings of rlimit, which also delimit its reply. An error before the first is a
// failure, since an assertion may have been lost. An error after it means that the command exceeded its limit.
func (s *session) exchange(command string) (reply sexpr, ok bool) {
	if s.err != nil {
		return sexpr{}, false
	}
	s.enqueue("(get-info :rlimit)", command, "(get-info :rlimit)")
	s.process.send(s.pending.String())
	s.pending.Reset()
	before := s.parseResourceCount(s.receive())
	reply = s.receive()
	if reply.head() == ":rlimit" || reply.atom != "" && !slices.Contains([]string{"sat", "unsat", "unknown"}, reply.atom) {
		s.reject(reply)
	}
	next := s.receive()
	if reply.head() == "error" && next.atom == "unknown" {
		next = s.receive()
	}
	s.remaining -= max(s.parseResourceCount(next)-before, 0) + queryCost
	return reply, s.err == nil && reply.head() != "error"
}

func (s *session) receive() (reply sexpr) {
	if s.err == nil {
		reply, s.err = s.process.receive()
	}
	return reply
}

func (s *session) parseResourceCount(reply sexpr) resourceUnits {
	if reply.head() == ":rlimit" && len(reply.list) == 2 {
		if n, ok := reply.list[1].number(); ok {
			return resourceUnits(n.Int64())
		}
	}
	s.reject(reply)
	return 0
}

func (s *session) reject(reply sexpr) {
	if s.err == nil {
		s.err = fmt.Errorf("it printed %.200q", reply.String())
	}
}

func (s *session) check() checkResult {
	switch reply, ok := s.query("(check-sat)"); {
	case !ok || reply.atom == "unknown":
	case reply.atom == "sat":
		return sat
	case reply.atom == "unsat":
		return unsat
	default:
		s.reject(reply)
	}
	return unknownResult
}

// checkWith checks the assertions together with the temporary assertions conditions.
func (s *session) checkWith(conditions ...string) checkResult {
	result, _ := s.checkWithModel(nil, conditions...)
	return result
}

// checkWithModel is checkWith that also returns the values of terms in the model. Conditions count as 1 or 0.
func (s *session) checkWithModel(terms []string, conditions ...string) (checkResult, []*big.Int) {
	s.enqueue("(push)")
	defer s.enqueue("(pop)")
	s.assert(conditions...)
	if result := s.check(); result != sat || len(terms) == 0 {
		return result, nil
	}
	reply, ok := s.exchange(apply("get-value", list(terms)))
	if !ok {
		return unknownResult, nil
	}
	var values []*big.Int
	for _, pair := range reply.list {
		if len(pair.list) == 2 {
			if value, ok := pair.list[1].number(); ok {
				values = append(values, value)
			}
		}
	}
	if len(values) != len(terms) {
		s.reject(reply)
		return unknownResult, nil
	}
	return sat, values
}
