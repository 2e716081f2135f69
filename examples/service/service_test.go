package main

import (
	"context"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/temper/temper/host"
)

type exchange struct {
	request       string // the method, the path and any header, as name:value
	body          string
	status        int
	wantSubstring string
}

// runSession starts the service, checks the exchanges, and stops it. If proof.json is out of date, run go generate.
func runSession(t *testing.T, database string, exchanges ...exchange) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- serve(ctx, listener, database) }()
	defer func() {
		stop()
		if err := <-ended; err != nil {
			t.Error(err)
		}
	}()
	for _, e := range exchanges {
		words := strings.Fields(e.request)
		request, _ := http.NewRequest(words[0], "http://"+listener.Addr().String()+words[1], strings.NewReader(e.body))
		for _, header := range words[2:] {
			name, text, _ := strings.Cut(header, ":")
			request.Header.Set(name, text)
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		responseBody, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if response.StatusCode != e.status || !strings.Contains(string(responseBody), e.wantSubstring) {
			t.Errorf("%s: got %d %s, want %d with %s", e.request, response.StatusCode, responseBody, e.status, e.wantSubstring)
		}
	}
}

func TestRideSurvivesARestart(t *testing.T) {
	database := filepath.Join(t.TempDir(), "bikes.db")
	runSession(t, database,
		exchange{"POST /Bike/b1", "", 200, `"status":"Available"`},
		exchange{"POST /Rider/ann", "", 200, `"status":"Applicant"`},
		exchange{"POST /Trip/t1", "", 200, `"status":"Draft"`},
		exchange{"POST /Trip/t1/Plan", `{"rider_id": "ann", "bike_id": "b1"}`, 200, `"status":"Planned"`},
		exchange{"POST /Trip/t1/Reserve", "", 409, "requires Rider status in [Active], found Applicant"},
		exchange{"POST /Rider/ann/AddCard", "", 200, `"has_card":true`},
		exchange{"POST /Rider/ann/Activate", `{"email": "ann@example.com"}`, 200, `"status":"Active"`},
		exchange{"POST /Trip/t1/Reserve Idempotency-Key:r1", "", 200, `"action":"Hold","depth":1,"outcome":"accepted"`},
	)
	runSession(t, database,
		exchange{"POST /Trip/t1/Reserve Idempotency-Key:r1", "", 200, `"repeated":true`},
		exchange{"GET /Bike/b1", "", 200, `"status":"Held"`},
		exchange{"POST /Trip/t1/Start", "", 200, `"status":"Riding"`},
		exchange{"POST /Trip/t1/End", `{"minutes": 12}`, 200, `"created":true`},
		exchange{"GET /Invoice", "", 200, `"minutes":12`},
		exchange{"GET /Bike/b1/events", "", 200, `"name":"lock_bike"`},
		exchange{"POST /Bike", "", 200, `"status":"Available"`},
		exchange{"GET /Trip?status=Ended&field=rider_id&value=ann", "", 200, `"id":"t1"`},
		exchange{"GET /Trip?status=Riding", "", 200, `[]`},
		exchange{"GET /Rider?field=card_token&value=x", "", 400, "not indexed"},
		exchange{"GET /feed?after=1", "", 200, `[{"position":2,`},
		exchange{"GET /feed?after=x", "", 400, "integer"},
		exchange{"GET /Bike/b1/actions", "", 200, `"ReportFault"`},
		exchange{"POST /Rider/ann/AddCard If-Match:1", "", 412, "version-mismatch"},
		exchange{"POST /Rider/ann/AddCard", `{"card_token": "secret"}`, 200, "secret"},
		exchange{"DELETE /Rider/ann/fields?name=card_token", "", 200, `["card_token"]`},
		exchange{"DELETE /Rider/ann/fields?name=has_card", "", 422, "not-erasable"},
		exchange{"GET /Bike/b2", "", 404, "not-found"},
		exchange{"POST /Bike/b2", "[", 400, "JSON object"},
		exchange{"POST /Bike/b2", strings.Repeat(" ", host.MaxRequestBytes+1), 413, "too-large"},
	)
}
