package host_test

import (
	"errors"
	"testing"

	"github.com/temper/temper/host"
)

var leaseSpec = formatSpec("Lease Held Lapsed Kept", `
state = [{ name = "holder", type = "string", initial = "nobody" }]
action = [
  { name = "Lapse", from = ["Held"], to = "Lapsed", params = ["last"] },
  { name = "Renew", from = ["Held"], params = ["holder"] },
  { name = "Rename", from = ["Held"], params = ["holder"] },
  { name = "Hurry", from = ["Held"] },
  { name = "Keep", from = ["Held"], to = "Kept" },
  { name = "Hold", from = ["Kept", "Lapsed"], to = "Held" },
]
[[state_timeout]]
state = "Held"
after_seconds = 60
on_timeout = "Lapse"
args = { last = "holder" }
reset_on = ["Renew"]
fire_now_on = ["Hurry"]`)

func TestTimeout(t *testing.T) {
	s := startService(t, leaseSpec)
	for _, id := range []string{"untouched", "renewed", "renamed", "hurried", "kept", "back"} {
		s.create("Lease/"+id, "") // creation arms it
	}
	s.advanceClock(59)
	s.assertRecord("Lease/untouched", "Held", "")
	s.send("Lease/renewed Renew", `"holder": "ann"`)
	s.send("Lease/renamed Rename", `"holder": "ann"`)
	s.send("Lease/hurried Hurry", "")
	s.send("Lease/kept Keep", "")
	s.send("Lease/back Keep", "")
	s.send("Lease/back Hold", "")
	s.advanceClock(0)
	s.assertRecord("Lease/hurried", "Lapsed", "")

	s.open(leaseSpec).advanceClock(1) // a restart
	s.assertRecord("Lease/untouched", "Lapsed", "")
	s.assertRecord("Lease/renamed", "Lapsed", `"last": "nobody"`)
	s.advanceClock(58)
	s.assertRecord("Lease/renewed", "Held", "")
	s.assertRecord("Lease/back", "Held", "")
	s.advanceClock(1)
	s.assertRecord("Lease/renewed", "Lapsed", `"last": "ann"`)
	s.assertRecord("Lease/back", "Lapsed", "")
	s.assertRecord("Lease/kept", "Kept", "")
	assertEqual(t, len(s.listObservations(host.TimerFired)), 5)
}

func TestSpawnedRecordArmsItsTimeout(t *testing.T) {
	s := startService(t, leaseSpec, formatSpec("Desk On", `action = [{ name = "Lend", effect = ["spawn('Lease', 'Rename')"] }]`))
	s.create("Desk/d Lend", "")
	s.advanceClock(60)
	s.assertRecord("Lease/new1", "Lapsed", "")
}

var alarmSpec = formatSpec("Alarm On Off", `
state = [{ name = "rings", type = "counter", initial = 0 }]
action = [
  { name = "Ring", from = ["On"], effect = ["rings += 1"] },
  { name = "Twice", effect = ["schedule('Ring', 10)", "schedule('Ring', 10)", "schedule('Ring', 9223372036854775807)"] },
  { name = "At", params = ["when"], effect = ["schedule_at('Ring', when)"] },
  { name = "Mute", to = "Off" },
]`)

func TestSchedules(t *testing.T) {
	s := startService(t, alarmSpec)
	s.create("Alarm/a Twice", "")
	for _, when := range []string{"1999-01-01T00:00:00Z", "2030-01-01T01:00:20+01:00", "2030-01-01T00:00:30", "soon"} {
		s.send("Alarm/a At", `"when": "`+when+`"`)
	}
	assertErrorContains(t, s.listObservations(host.TimerNotSet)[0].Err, "soon")
	for _, at := range []struct {
		wait  int64
		rings string
	}{{0, "1"}, {9, "1"}, {1, "3"}, {10, "4"}, {10, "5"}, {1e9, "5"}} {
		s.advanceClock(at.wait)
		s.assertRecord("Alarm/a", "On", `"rings": `+at.rings)
	}
}

func TestTimerFiresOnceAmongHosts(t *testing.T) {
	s := startService(t, alarmSpec)
	s.create("Alarm/a Twice", "")
	s.interpose(func(other *host.Host) error { return other.RunDue(t.Context()) })
	s.advanceClock(10)
	s.assertRecord("Alarm/a", "On", `"rings": 2`)
	assertEqual(t, len(s.listObservations(host.TimerFired)), 2)
}

func TestRefusedTimerIsNotRetried(t *testing.T) {
	s := startService(t, formatSpec("Disk On", `
state = [{ name = "storage_timeout", type = "bool", initial = false }]
action = [
  { name = "Plan", effect = ["schedule('Wipe', 1)"] },
  { name = "Wipe", guard = "storage_timeout" },
  { name = "Allow", effect = ["storage_timeout = true"] },
]`))
	s.create("Disk/d Plan", "")
	s.advanceClock(1)
	s.send("Disk/d Allow", "")
	s.advanceClock(1e6)
	fired := s.listObservations(host.TimerFired)
	assertEqual(t, len(fired), 1)
	assertErrorContains(t, fired[0].Err, "storage_timeout")
}

func TestTimerSurvivesAStoreError(t *testing.T) {
	s := startService(t, leaseSpec)
	s.create("Lease/a", "")
	s.seconds.Add(60)
	s.interpose(func(*host.Host) error { return errors.New("connection lost") })
	assertErrorContains(t, s.RunDue(t.Context()), "connection lost")
	s.assertRecord("Lease/a", "Held", "")
	s.advanceClock(1)
	s.assertRecord("Lease/a", "Lapsed", "")
}

func TestSwapKeepsTheCallerOfATimeout(t *testing.T) {
	format := func(seconds string, params string) string {
		return formatSpec("Doc Open Signed", `action = [{ name = "Sign", to = "Signed", params = [`+params+`] }]
state_timeout = [{ state = "Open", after_seconds = `+seconds+`, on_timeout = "Sign" }]`, strict)
	}
	const signer = `{ name = "signer", source = "authenticated_subject" }`
	s := startService(t, format("1", ""))
	s.create("Doc/anonymous", "")
	_, err := s.swap(format("1", signer))
	assertErrorContains(t, err, "Doc.Sign, whose parameter signer is the authenticated_subject, and its caller has none")
	s.advanceClock(1)
	must(s.Create(t.Context(), host.Request{Entity: "Doc", ID: "d", Caller: host.Caller{Subject: "ann"}}))
	must(s.swap(format("2", signer)))
	s.advanceClock(2)
	s.assertRecord("Doc/d", "Signed", `"signer": "ann"`)
}
