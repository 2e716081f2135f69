package host_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/temper/temper/host"
)

const async = `delivery = "async"`

func (s *service) getLastEvent(entity, id string) host.Event {
	events := must(s.Events(s.t.Context(), entity, id))
	return events[len(events)-1]
}

// captureLog reopens the service with a logger at the default level.
func (s *service) captureLog() *bytes.Buffer {
	log := &bytes.Buffer{}
	s.options.Logger = slog.New(slog.NewTextHandler(log, nil))
	s.Host = s.openSecondHost()
	return log
}

func testDeliveryAmongHosts(t *testing.T, s *service) {
	const fileCount = 100
	s.open(folderSpec, formatFileSpec(async), scanSpec).create("Folder/d", "")
	var group errgroup.Group
	for i := range fileCount {
		group.Go(func() error {
			upload := parseRequest(fmt.Sprint("File/", i, " Upload"), `"size": 3`)
			upload.Inputs = parseValues(`"folder_id": "d"`)
			_, err := s.Create(t.Context(), upload)
			return err
		})
	}
	assertNoError(t, group.Wait())
	s.assertRecord("Folder/d", "Active", `"used": 0`)
	for range 3 {
		other := s.openSecondHost()
		group.Go(func() error { return other.RunDue(t.Context()) })
	}
	assertNoError(t, group.Wait())
	s.assertRecord("Folder/d", "Active", fmt.Sprint(`"used": `, 3*fileCount))
	assertEqual(t, len(s.listObservations(host.Delivered)), fileCount)
	event := s.getLastEvent("Folder", "d")
	assertEqual(t, []string{string(event.Cause), event.Name, event.Source.Entity}, []string{"delivery", "count", "File"})
}

func TestLostDeliveryIsJournaledLoggedAndObserved(t *testing.T) {
	for keys, isLost := range map[string]bool{async: true, async + "\ndrop_ok = true": false} {
		s := startFileService(t, keys)
		log := s.captureLog()
		assertEqual(t, listOutcomes(s.send("File/f Upload", `"size": 3`)), []string{"new1 Begin accepted", "d Count queued"})
		s.send("Folder/d Freeze", "")
		s.advanceClock(0)
		s.advanceClock(1e6)
		s.assertRecord("File/f", "Ready", "")
		s.assertRecord("Folder/d", "Frozen", `"used": 0`)
		event := s.getLastEvent("File", "f")
		assertEqual(t, event.Kind == host.ReactionDropped && event.Target.ID == "d" && strings.Contains(event.Reason, "Frozen"), isLost)
		assertEqual(t, len(s.listObservations(host.ReactionLost)) == 1, isLost)
		assertEqual(t, len(s.listObservations(host.Delivered)) == 1, !isLost)
		assertEqual(t, strings.Contains(log.String(), `level=ERROR msg="temper reaction_dropped"`), isLost)
	}
}

func TestMissingTargetOfADeliveryRefusesItsSource(t *testing.T) {
	s := startFileService(t, async)
	s.create("File/orphan", `"folder_id": "gone"`)
	s.assertRefused("File/orphan Upload", `"size": 3`, host.DroppedReaction)
}

func TestRefusedTimerIsJournaled(t *testing.T) {
	for _, dropOK := range []bool{false, true} {
		s := startService(t, formatSpec("Lamp On Off", fmt.Sprintf(`
			state = [{ name = "idle", type = "bool" }]
			action = [{ name = "Dim", from = ["On"], to = "Off", guard = "idle", senders = ["timer"] }]
			state_timeout = [{ state = "On", after_seconds = 1, on_timeout = "Dim", drop_ok = %t }]`, dropOK)))
		log := s.captureLog()
		s.create("Lamp/l", "")
		s.advanceClock(1)
		s.advanceClock(1e6)
		assertEqual(t, s.listEvents(), []string{"l created", "l timer_dropped Dim timeout"})
		s.assertRecord("Lamp/l", "On", "")
		assertEqual(t, s.getLastEvent("Lamp", "l").DropOK, dropOK)
		assertEqual(t, strings.Contains(log.String(), "level=WARN"), !dropOK)
	}
}

func TestCallWithDropOKIsNotLogged(t *testing.T) {
	for _, dropOK := range []bool{false, true} {
		s := startJobService(t, newReplyingIntegration(""), formatJobSpec(fmt.Sprint("on_success = \"Never\"\ndrop_ok = ", dropOK)))
		log := s.captureLog()
		s.advanceClock(0)
		assertEqual(t, s.getLastEvent("Job", "j").DropOK, dropOK)
		assertEqual(t, log.Len() == 0, dropOK)
	}
}

const resetAction = "[[action]]\nname = \"Reset\"\nto = \"New\"\n[[action]]\nname = \"Poke\""

func testCancelOnExit(t *testing.T, s *service) {
	var mu sync.Mutex
	var inputs []string
	s.options.Integrations = map[string]host.Integration{"renderer": func(_ context.Context, call host.Call) (host.Reply, error) {
		mu.Lock()
		defer mu.Unlock()
		if inputs = append(inputs, call.Params["input"].Text()); call.Params["input"].Text() == "interrupted" {
			s.send("Job/j Reset", "")
			s.send("Job/j Start", `"input": "last"`)
		}
		return host.Reply{Params: host.Values{"url": call.Params["input"]}}, nil
	}}
	s.open(formatJobSpec("on_success = \"Finish\"\ncancel_on_exit = true", resetAction)).create("Job/j", "")
	s.send("Job/j Start", `"input": "cancelled"`)
	s.send("Job/j Reset", "")
	s.send("Job/j Start", `"input": "interrupted"`)
	s.send("Job/j Poke", "")
	s.advanceClock(0)
	assertEqual(t, inputs, []string{"interrupted", "last"})
	s.assertRecord("Job/j", "Done", `"url": "last"`)
	assertEqual(t, s.listObservations(host.CallDropped), nil)
}

func TestCallSurvivesAnExitByDefault(t *testing.T) {
	s := startJobService(t, newReplyingIntegration(""), formatJobSpec(`on_success = "Finish"`, resetAction))
	s.send("Job/j Reset", "")
	s.advanceClock(0)
	assertEqual(t, s.getLastEvent("Job", "j").Kind, host.FailureDropped)
}

func TestHungIntegrationDelaysNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release, calls := make(chan struct{}), make(chan string, 99)
		s := newService(t, host.Options{Workers: 2, Integrations: map[string]host.Integration{
			"slow": func(context.Context, host.Call) (host.Reply, error) {
				calls <- "slow"
				<-release
				return host.Reply{}, nil
			},
			"fast": func(context.Context, host.Call) (host.Reply, error) { calls <- "fast"; return host.Reply{}, nil },
		}}).open(formatSpec("Order On", `action = [
			{ name = "Charge", triggers = [{ name = "charge", kind = "wasm", module = "slow" }] },
			{ name = "Mail", triggers = [{ name = "mail", kind = "wasm", module = "fast" }] }]`))
		ctx, cancel := context.WithCancel(t.Context())
		var running sync.WaitGroup
		running.Go(func() { _ = s.Run(ctx) })
		for _, action := range []string{"Charge", "Mail"} {
			for range 20 {
				s.create("Order/ "+action, "")
			}
			synctest.Wait()
		}
		assertEqual(t, len(calls), 2+20)
		close(release)
		synctest.Wait()
		assertEqual(t, len(calls), 20+20)
		cancel()
		running.Wait()
	})
}

func TestDefaultRetriesLastADayWithJitter(t *testing.T) {
	s := newService(t, host.Options{Integrations: map[string]host.Integration{"renderer": newFailingIntegration(host.Transient(errors.New("down")))}})
	s.open(formatJobSpec(`on_failure = "GiveUp"`)).create("Job/j Start", "")
	now := s.options.Now()
	start := now
	s.options.Now = func() time.Time { return now }
	s.Host = s.openSecondHost()
	delays := map[time.Duration]bool{}
	for s.advanceClock(0); len(s.listJobs()) > 0; s.advanceClock(0) {
		due := time.UnixMicro(s.listJobs()[0].Due)
		delays[due.Sub(now)], now = true, due
	}
	s.assertRecord("Job/j", "Failed", "")
	if elapsed := now.Sub(start); elapsed < 24*time.Hour || elapsed > 48*time.Hour || len(delays) < 30 {
		t.Errorf("the call failed after %v, with %d distinct delays", elapsed, len(delays))
	}
}

func TestCallIDsDifferBetweenStores(t *testing.T) {
	ids := map[string]bool{}
	for range 2 {
		startJobService(t, func(_ context.Context, call host.Call) (host.Reply, error) {
			ids[call.ID] = true
			return host.Reply{}, nil
		}, formatJobSpec("")).advanceClock(0)
	}
	assertEqual(t, len(ids), 2)
}

func TestErrorTextLosesCredentialsAndQueryStrings(t *testing.T) {
	for text, want := range map[string]string{
		`Post "https://ann:secret@pay.example/v1/charge?key=secret#secret": refused`: `Post "https://pay.example/v1/charge": refused`,
		`dial postgres://ann:se@cr/et?@db.example:5432/app failed`:                   `dial postgres://db.example:5432/app failed`,
		`https://ann:secret@a.example?to=secret@b.example&key=secret is down`:        `https://a.example is down`,
		`GET /v1/users?token=secret: 403`:                                            `GET /v1/users 403`,
		`{"url":"https:\/\/ann:secret@a.example\/x?secret"}`:                         `{"url":"https:\/\/a.example\/x"}`,
		`is ann@example.com known? See https://a.example/help`:                       `is ann@example.com known? See https://a.example/help`,
	} {
		for _, keys := range []string{`on_failure = "GiveUp"`, ""} {
			s := startJobService(t, newFailingIntegration(errors.New(text)), formatJobSpec(keys))
			log := s.captureLog()
			s.advanceClock(0)
			assertEqual(t, s.getLastEvent("Job", "j").Error, want)
			assertEqual(t, strings.Contains(log.String()+s.dumpStore(), "secret"), false)
		}
	}
}

func TestUndeclaredParametersAreNotStored(t *testing.T) {
	s := startJobService(t, newReplyingIntegration(""), formatJobSpec(""))
	start := parseRequest("Job/k Start", `"input": "kept", "card": "secret"`)
	start.Key = "key"
	assertEqual(t, must(s.Create(t.Context(), start)).Undeclared, []string{"card"})
	stored := s.dumpStore() + s.readReceipt("Job", "k", "key")
	assertEqual(t, []bool{strings.Contains(stored, "kept"), strings.Contains(stored, "secret")}, []bool{true, false})
	assertEqual(t, must(s.Create(t.Context(), start)).Repeated, true)
	start.Params["input"] = start.Params["card"]
	_, err := s.Create(t.Context(), start)
	assertRefusal(t, err, host.KeyReused)
}
