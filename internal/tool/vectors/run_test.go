//go:build unix

package vectors

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"time"
)

func TestWhatAnAdapterDoesIsNamed(t *testing.T) {
	record := Record{"Lamp", "l", "On", values{}}
	file := &File{Header{Format: CascadeProtocol, Digest: "abc"}, []Vector{{Question{Name: "v"}, Outcome{Refusal: "wrong_status", Records: []Record{record}}}}}
	const (
		exchangeHello = `read l; echo '{"protocol":1}'; read l; `
		lamp          = `{"entity":"Lamp","id":"l","status":"On","fields":{"note":null}}`
		right         = `echo '{"name":"v","accepted":false,"records":[` + lamp + `]}'`
	)
	for script, want := range map[string]string{
		exchangeHello + right:                                                                "pass",
		exchangeHello + `echo '{"name":"v","skip":"later"}'`:                                 "incomplete later",
		exchangeHello + `echo '{"name":"v","accepted":true}'`:                                "fail the request: expected refused, found accepted",
		exchangeHello + `echo '{"name":"v","accepted":false}'`:                               `fail Lamp "l": expected a record, found none`,
		exchangeHello + strings.Replace(right, lamp, lamp+","+lamp, 1):                       `fail Lamp "l": expected none, found a record`,
		exchangeHello + strings.Replace(right, "null", "0", 1):                               `fail note of Lamp "l": expected null, found 0`,
		exchangeHello + strings.Replace(right, "false", `false,"refusal":"is_true"`, 1):      "fail the refusal: expected wrong_status, found is_true",
		exchangeHello + strings.Replace(right, "false", `false,"reactions":[{"id":"x"}]`, 1): "fail reaction 1: expected none",
		exchangeHello + `echo '{"name":"v"}'`:                                                `fail at "v", the adapter's reply has neither`,
		exchangeHello + `echo '{"name":"w"}'`:                                                `fail at "v", the adapter replied to "w"`,
		exchangeHello + "echo hello":                                                         `fail at "v", the adapter printed "hello": it is not JSON`,
		exchangeHello + "exit 7":                                                             `fail at "v", the adapter ended without a reply (exit status 7)`,
		exchangeHello + "cat /dev/zero":                                                      `fail at "v", the adapter's output: too-large`,
		exchangeHello + right + "; exit 7":                                                   "fail after its last reply the adapter failed: exit status 7",
		exchangeHello + right + "; echo more":                                                "fail after its last reply the adapter printed",
		`echo '{"protocol":2}'`:                                                              "fail the adapter speaks protocol 2",
		strings.Replace(exchangeHello, ":1", `:1,"digest":"def"`, 1) + right:                 "fail the adapter runs the tables def, and the vectors are for abc",
		"sleep 60 & sleep 60":                                                                "fail at the greeting, the adapter did not reply within",
	} {
		adapter := Adapter{Command: []string{"sh", "-c", script}, Stderr: io.Discard, Timeout: time.Minute}
		if strings.HasPrefix(script, "sleep") {
			adapter.Timeout = 50 * time.Millisecond
		}
		r := must(Run(t.Context(), file, adapter))
		got := []string{fmt.Sprint(r.Verdict)}
		for _, result := range append(r.Failed, r.Skipped...) {
			got = append(got, result.Why...)
		}
		if got := strings.Join(append(got, r.Faults...), " "); !strings.HasPrefix(got, want) {
			t.Errorf("%s:\n got %s\nwant %s", script, got, want)
		}
	}
}
