package host_test

import (
	"errors"
	"testing"

	"github.com/temper/temper/host"
	"github.com/temper/temper/host/memory"
)

func TestCommitWhoseAcknowledgementIsLostCountsOnce(t *testing.T) {
	const timeout = `state_timeout = [{ state = "Open", after_seconds = 1, on_timeout = "Add" }]`
	s, db := newService(t, host.Options{}), &hookedStore{Store: memory.New()}
	errLost := errors.New("connection lost")
	s.store = db
	s.open(formatTallySpec(1, timeout)).create("Tally/a", "")

	keyed := parseRequest("Tally/a Add", "")
	keyed.Key, db.errAfterCommit = "k", errLost
	_, err := s.Dispatch(t.Context(), keyed)
	assertErrorContains(t, err, "connection lost")
	assertEqual(t, must(s.Dispatch(t.Context(), keyed)).Repeated, true)
	s.assertRecord("Tally/a", "Open", `"n": 1`)

	db.errAfterCommit = errLost
	s.seconds.Add(1)
	assertErrorContains(t, s.RunDue(t.Context()), "connection lost")
	s.advanceClock(1000)
	s.assertRecord("Tally/a", "Open", `"n": 2`)

	db.errAfterCommit = errLost
	_, err = s.swap(formatTallySpec(10, timeout))
	assertErrorContains(t, err, "connection lost")
	_, err = s.Dispatch(t.Context(), parseRequest("Tally/a Add", ""))
	assertEqual(t, errors.Is(err, host.ErrTablesReplaced), true)
	assertEqual(t, must(s.swap(formatTallySpec(10, timeout))), host.Versions{Old: 2, New: 2})
	s.send("Tally/a Add", "")
	s.assertRecord("Tally/a", "Open", `"n": 12`)
}
