package main

import (
	"context"
	"encoding/json/v2"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/temper/temper/host"
	"github.com/temper/temper/value"
)

// api translates HTTP requests for a host.
type api struct {
	host     *host.Host
	shutdown context.Context // ends the requests that wait for the feed
}

func (a api) newHandler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /{entity}", newJSONHandler(a.createRecord))
	mux.Handle("POST /{entity}/{id}", newJSONHandler(a.createRecord))
	mux.Handle("POST /{entity}/{id}/{action}", newJSONHandler(a.sendAction))
	mux.Handle("DELETE /{entity}/{id}/fields", newJSONHandler(a.eraseFields))
	mux.Handle("GET /feed", newJSONHandler(a.readFeed))
	mux.Handle("GET /{entity}", newJSONHandler(a.queryRecords))
	mux.Handle("GET /{entity}/{id}", newJSONHandler(a.getRecord))
	mux.Handle("GET /{entity}/{id}/events", newJSONHandler(a.listEvents))
	mux.Handle("GET /{entity}/{id}/actions", newJSONHandler(a.listActions))
	// A web page in the user's browser can reach loopback too.
	return http.NewCrossOriginProtection().Handler(http.MaxBytesHandler(mux, host.MaxRequestBytes))
}

func (a api) createRecord(r *http.Request, request host.Request) (*host.Result, error) {
	if err := readBody(r, &request.Inputs); err != nil {
		return nil, err
	}
	return a.host.Create(r.Context(), request)
}

func (a api) sendAction(r *http.Request, request host.Request) (result *host.Result, err error) {
	if request.IfVersion, err = parseNumber("If-Match", strings.Trim(r.Header.Get("If-Match"), `"`)); err != nil {
		return nil, err
	}
	if err := readBody(r, &request.Params); err != nil {
		return nil, err
	}
	return a.host.Dispatch(r.Context(), request)
}

func (a api) eraseFields(r *http.Request, request host.Request) ([]string, error) {
	return a.host.Erase(r.Context(), request.Entity, request.ID, r.URL.Query()["name"]...)
}

func (a api) queryRecords(r *http.Request, request host.Request) ([]host.Record, error) {
	query := host.Query{Entity: request.Entity, Status: r.FormValue("status"), Field: r.FormValue("field"), After: r.FormValue("after")}
	if query.Field != "" {
		query.Value = value.OfString(r.FormValue("value"))
	}
	return a.host.Query(r.Context(), query)
}

func (a api) getRecord(r *http.Request, request host.Request) (host.Record, error) {
	return a.host.Get(r.Context(), request.Entity, request.ID)
}

func (a api) listEvents(r *http.Request, request host.Request) ([]host.Event, error) {
	return a.host.Events(r.Context(), request.Entity, request.ID)
}

// listActions returns what a client could send now. It never has an action that `senders` reserves.
func (a api) listActions(r *http.Request, request host.Request) (names []string, err error) {
	options, err := a.host.Enabled(r.Context(), request.Entity, request.ID)
	for _, option := range options {
		if option.Refusal == nil {
			names = append(names, option.Action.Name())
		}
	}
	return names, err
}

// readFeed is a long poll: it returns the next events as soon as there is one, or none after 30 seconds.
func (a api) readFeed(r *http.Request, _ host.Request) ([]host.Event, error) {
	after, err := parseNumber("after", r.FormValue("after"))
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(r.Context(), 30*time.Second)
	defer cancel()
	defer context.AfterFunc(a.shutdown, cancel)()
	for _, err := range a.host.Follow(ctx, after) {
		if err != nil && ctx.Err() == nil {
			return nil, err
		}
		break
	}
	return a.host.Feed(r.Context(), after, 0)
}

// newJSONHandler returns a handler that writes a result, or a refusal, as JSON.
func newJSONHandler[T any](handle func(*http.Request, host.Request) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		result, err := handle(r, host.Request{
			Entity: r.PathValue("entity"), ID: r.PathValue("id"), Action: r.PathValue("action"), Key: r.Header.Get("Idempotency-Key"),
		})
		w.Header().Set("Content-Type", "application/json")
		refusal, isRefusal := errors.AsType[*host.Refusal](err)
		switch {
		case err == nil:
			_ = json.MarshalWrite(w, result) // it fails only if the client has gone
		case isRefusal:
			w.WriteHeader(getHTTPStatus(refusal.Reason))
			_ = json.MarshalWrite(w, refusal)
		case errors.Is(err, host.ErrTablesReplaced): // a newer process has the store
			w.Header().Set("Retry-After", "1")
			http.Error(w, "a deploy is under way", http.StatusServiceUnavailable)
		default:
			slog.Error("request failed", "path", r.URL.Path, "error", err)
			http.Error(w, "internal error", http.StatusInternalServerError)
		}
	}
}

// parseNumber returns 0 for empty text.
func parseNumber(name, text string) (int64, error) {
	number, err := strconv.ParseInt(text, 10, 64)
	if err != nil && text != "" {
		return 0, &host.Refusal{Reason: host.Invalid, Message: name + " must be an integer"}
	}
	return number, nil
}

// readBody reads a JSON object, or nothing.
func readBody(r *http.Request, into *host.Values) error {
	body, err := io.ReadAll(r.Body)
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return &host.Refusal{Reason: host.TooLarge, Message: err.Error()}
	}
	if err == nil && len(body) > 0 {
		err = json.Unmarshal(body, into)
	}
	if err != nil {
		return &host.Refusal{Reason: host.Invalid, Message: "the body must be a JSON object: " + strings.ToValidUTF8(err.Error(), "?")}
	}
	return nil
}

func getHTTPStatus(reason host.Reason) int {
	switch reason {
	case host.Invalid:
		return http.StatusBadRequest
	case host.BadCaller, host.BadSender:
		return http.StatusForbidden
	case host.NotFound:
		return http.StatusNotFound
	case host.VersionMismatch:
		return http.StatusPreconditionFailed
	case host.TooLarge:
		return http.StatusRequestEntityTooLarge
	case host.BadReference, host.FieldInvariant, host.KeyReused, host.NotErasable:
		return http.StatusUnprocessableEntity
	case host.Exists, host.StepRefused, host.DroppedReaction, host.RolledBack, host.DuplicateKey, host.CrossInvariant, host.InvariantViolated:
	}
	return http.StatusConflict
}
