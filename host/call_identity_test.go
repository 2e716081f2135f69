package host_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/temper/temper/host"
)

// formatSameNameSpec returns a type whose action Go starts one call named "c" for each item, which gives its keys.
func formatSameNameSpec(calls ...string) string {
	body := `
state = [{ name = "ones", type = "counter" }, { name = "twos", type = "counter" }]
action = [
  { name = "Go", from = ["A"], to = "B", effect = ["trigger t"] }, { name = "Go", from = ["B"], effect = ["trigger u"] },
  { name = "Leave", to = "C" }, { name = "One", effect = ["ones += 1"] }, { name = "Two", effect = ["twos += 1"] },
]
`
	for _, keys := range calls {
		body += fmt.Sprintf("[[integration]]\nname = \"c\"\ntype = \"wasm\"\nmodule = \"m\"\n%s\n", keys)
	}
	return formatSpec("Job A B C", body)
}

const (
	callOne = "trigger = \"t\"\non_success = \"One\""
	callTwo = "trigger = \"t\"\non_success = \"Two\""
)

func startSameNameService(t *testing.T, calls ...string) *service {
	reply := newReplyingIntegration("")
	s := newService(t, host.Options{Integrations: map[string]host.Integration{"m": reply, "t": reply, "u": reply}})
	s.open(formatSameNameSpec(calls...)).create("Job/j Go", "")
	return s
}

func TestEachCallOfOneNameRunsAsItself(t *testing.T) {
	s := startSameNameService(t, callOne, callTwo)
	s.open(formatSameNameSpec(callTwo, callOne)).advanceClock(0)
	s.assertRecord("Job/j", "B", `"ones": 1, "twos": 1`)

	s = startSameNameService(t, callOne, strings.Replace(callTwo, `"t"`, `"u"`, 1))
	s.send("Job/j Go", "")
	s.advanceClock(0)
	s.assertRecord("Job/j", "B", `"ones": 1, "twos": 1`)

	s = startSameNameService(t, callOne+"\ncancel_on_exit = true", callTwo)
	s.send("Job/j Leave", "")
	s.advanceClock(0)
	s.assertRecord("Job/j", "C", `"ones": 0, "twos": 1`)
}

func TestSwapKeepsTheIdentityOfACall(t *testing.T) {
	s := startSameNameService(t, callOne)
	assertEqual(t, strings.Contains(s.dumpStore(), "call_signature"), false)
	must(s.swap(formatSameNameSpec(callTwo, callOne)))
	s.advanceClock(0)
	s.assertRecord("Job/j", "B", `"ones": 1, "twos": 0`)

	s = startSameNameService(t, callOne, callTwo)
	_, err := s.swap(formatSameNameSpec(callOne))
	assertErrorContains(t, err, "its pending call c")
	s.advanceClock(0)
	must(s.swap(formatSameNameSpec(callOne)))
}
