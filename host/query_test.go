package host_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/temper/temper/host"
	"github.com/temper/temper/host/sqlite"
	"github.com/temper/temper/value"
)

var projectSpec = formatSpec("Project On", `action = [{ name = "Plan", effect = ["spawn('Task', 'Edit')"] }]`)

var taskSpec = formatSpec("Task Open Done", `
state = [
  { name = "owner_id", type = "string" }, { name = "title", type = "string" },
  { name = "label", type = "string", query_indexed = true }, { name = "tags", type = "list", query_indexed = true },
  { name = "size", type = "counter", query_indexed = true },
]
action = [
  { name = "Edit", params = ["owner_id", "label", "title"], effect = ["size += 1"] },
  { name = "Tag", params = ["tag"], effect = ["append(tags, params.tag)"] },
  { name = "Untag", params = ["tag"], effect = ["remove(tags, params.tag)"] },
  { name = "Finish", to = "Done", guard = "empty(owner_id) || Project[owner_id].status == 'On'" },
]`)

func (s *service) queryIDs(query host.Query) (ids []string) {
	s.t.Helper()
	page, err := s.Query(s.t.Context(), query)
	assertNoError(s.t, err)
	for _, record := range page {
		assertEqual(s.t, record, must(s.Get(s.t.Context(), record.Entity, record.ID)))
		ids = append(ids, record.ID)
	}
	return ids
}

func (s *service) assertTasks(status, field, text string, want ...string) {
	s.t.Helper()
	query := host.Query{Entity: "Task", Status: status, Field: field}
	if field != "" {
		query.Value = parseValues(`"v": ` + text)["v"]
	}
	assertEqual(s.t, s.queryIDs(query), want)
}

func testQuery(t *testing.T, s *service) {
	s.open(projectSpec, taskSpec).create("Project/p Plan", "")
	longLabel := fmt.Sprintf(`"%s\u0000"`, strings.Repeat("é", 5000))
	for id, label := range map[string]string{"a": "1.50", "b": `"1.5"`, "c": longLabel} {
		s.create("Task/"+id, "")
		s.send("Task/"+id+" Edit", `"owner_id": "p", "label": `+label)
	}
	s.send("Task/b Finish", "")
	s.assertTasks("", "", "", "a", "b", "c", "new1")
	s.assertTasks("Open", "", "", "a", "c", "new1")
	s.assertTasks("", "project_id", `"p"`, "new1")
	s.assertTasks("", "owner_id", `"p"`, "a", "b", "c")
	s.assertTasks("Done", "owner_id", `"p"`, "b")
	s.assertTasks("", "label", "1.5", "a")
	s.assertTasks("", "label", longLabel, "c")
	assertEqual(t, s.queryIDs(host.Query{Entity: "Task", Status: "Open", Field: "owner_id", Value: value.OfString("p"), After: "a", Limit: 1}), []string{"c"})

	s.send("Task/a Edit", `"owner_id": "q"`)
	s.assertTasks("Open", "owner_id", `"p"`, "c")
	s.assertTasks("", "size", "2", "a")
	for _, tag := range []string{"x", "y", "x"} {
		s.send("Task/c Tag", `"tag": "`+tag+`"`)
	}
	s.assertTasks("Open", "tags", `"x"`, "c")
	s.send("Task/c Untag", `"tag": "x"`)
	s.assertTasks("", "tags", `"x"`)
	s.assertTasks("", "tags", `"y"`, "c")

	for want, query := range map[string]host.Query{
		"query_indexed = true": {Entity: "Task", Field: "title", Value: value.OfString("x")},
		"no status":            {Entity: "Task", Status: "Opne"},
		"unknown entity":       {Entity: "Tsak"},
		"not empty":            {Entity: "Task", Field: "label"},
		"no Field":             {Entity: "Task", Value: value.OfInt(1)},
		"negative":             {Entity: "Task", Limit: -1},
		"NUL":                  {Entity: "Task", After: "\x00"},
	} {
		_, err := s.Query(t.Context(), query)
		assertErrorContains(t, new(assertRefusal(t, err, host.Invalid)), want)
	}
}

// testQueryFollowsASwap changes only query_indexed, which the digest does not cover.
func testQueryFollowsASwap(t *testing.T, s *service) {
	s.open(projectSpec, taskSpec).create("Task/a", "")
	s.send("Task/a Edit", `"title": "t", "label": "l", "owner_id": "p"`)
	outdated := s.openSecondHost()
	next := strings.NewReplacer(
		`"title", type = "string"`, `"title", type = "string", query_indexed = true`,
		`"label", type = "string", query_indexed = true`, `"label", type = "string"`,
		`"owner_id", type = "string"`, `"owner_id", type = "string", query_indexed = false`).Replace(taskSpec)
	assertEqual(t, must(s.swap(projectSpec, next)), host.Versions{Old: 1, New: 2})
	s.assertTasks("Open", "title", `"t"`, "a")
	_, err := s.Query(t.Context(), host.Query{Entity: "Task", Field: "owner_id", Value: value.OfString("p")})
	assertRefusal(t, err, host.Invalid)
	_, err = outdated.Query(t.Context(), host.Query{Entity: "Task", Field: "label", Value: value.OfString("l")})
	assertEqual(t, errors.Is(err, host.ErrTablesReplaced), true)
}

// testFeed follows the journal while two hosts commit.
func testFeed(t *testing.T, s *service) {
	const writerCount, requestCount = 8, 20
	s.options.Poll = time.Millisecond
	hosts := []*host.Host{s.open(formatTallySpec(1, "")).Host, s.openSecondHost()}
	assertEqual(t, must(s.Feed(t.Context(), 0, 0)), nil)
	var writers errgroup.Group
	for i := range writerCount {
		writers.Go(func() (err error) {
			for n := 0; n < requestCount && err == nil; n++ {
				_, err = hosts[i%2].Create(t.Context(), parseRequest(fmt.Sprint("Tally/", i, "-", n), ""))
			}
			return err
		})
	}
	var followed []host.Event
	for event, err := range s.Follow(t.Context(), 0) {
		assertNoError(t, err)
		if followed = append(followed, event); len(followed) == writerCount*requestCount {
			break
		}
	}
	assertNoError(t, writers.Wait())
	assertEqual(t, must(s.Feed(t.Context(), 0, 999)), followed)
	assertEqual(t, must(s.Feed(t.Context(), followed[4].Position, 2)), followed[5:7])
}

func TestFollowWakesAtACommitAndEndsWithItsContext(t *testing.T) {
	s := newService(t, host.Options{Poll: time.Hour}).open(formatTallySpec(1, ""))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	time.AfterFunc(10*time.Millisecond, func() { _ = s.tryCreate("Tally/a", "") })
	var received []string
	for event, err := range s.Follow(ctx, 0) {
		received = append(received, fmt.Sprint(event.ID, " ", err))
		cancel()
	}
	assertEqual(t, received, []string{"a <nil>", " context canceled"})
}

func TestQueryOfAnIndexThatAReadOnlyStoreLacksIsAnError(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.db")
	s := newService(t, host.Options{}).useSQLite(path).open(formatEventSpec("sold", ""))
	s.create("Event/e Sell", "")
	readOnly := must(sqlite.OpenReadOnly(t.Context(), path))
	defer readOnly.Close()
	s.store = readOnly
	s.open(formatEventSpec("sold", ", query_indexed = true"))
	_, err := s.Query(t.Context(), host.Query{Entity: "Event", Field: "sold", Value: value.OfInt(1)})
	assertEqual(t, errors.Is(err, host.ErrTablesReplaced), true)
}
