package diff_test

import (
	"encoding/json/v2"
	"slices"
	"strings"
	"testing"

	"github.com/temper/temper/internal/tool/diff"
	"github.com/temper/temper/verify/search"
)

func TestEachConstructIsCompared(t *testing.T) {
	const same = "no-change"
	before := loadEdited(t, "bank", "", "")
	for _, c := range []struct{ old, new, want string }{
		{`senders = ["Payment"]`, ``, "compatible; now-accepted Account.Debit 1; other-setting Account.Debit"},
		{`senders = ["Payment"]`, `senders = ["Payment.Send"]`, "compatible; other-setting Account.Debit"},
		{`to = "Frozen"`, "to = \"Frozen\"\nsenders = [\"Bank\"]", "breaking; now-refused Account.Freeze 1; other-setting Account.Freeze"},
		{`on_refusal = "rollback"`, `drop_ok = true`, "compatible; now-accepted Payment.debit 2; other-setting Payment.Send -> Account.Debit"},
		{`on_refusal = "rollback"`, ``, "compatible; other-setting Payment.Send -> Account.Debit"},
		{`on_refusal = "rollback"`, `delivery = "async"`, "breaking; ends-differently Payment.Send 3; other-setting Payment.Send -> Account.Debit"},

		// Only a reaction sends Debit.
		{`["Open"] # of Debit`, `["Open", "Frozen"]`, "compatible; now-accepted Account.Debit 4"},
		{`["Open"] # of Debit`, `["Open", "Closed"]`, same},
		{`balance >= params.amount"`, `balance > params.amount"`, "breaking; now-refused Account.Debit 3"},
		{`balance >= params.amount"`, `balance >= params.amount && params.amount > 0"`, same},
		// Only a timer sends Expire.
		{`["Planned"] # of Expire`, `["Planned", "Sent"]`, same},
		{`senders = ["timer"]`, "senders = [\"timer\"]\nguard = \"amount < 5\"", "breaking; now-refused Payment.Expire 2"},

		{`'Planned') < 1`, `'Planned') == 0`, same},
		{`'Planned') < 1`, `'Planned') < 2`, "compatible; now-accepted Account.Close 2"},
		{`p.status == 'Planned'`, `p.status != 'New'`, "breaking; now-refused Account.Close 3"},
		{`.status == 'Open' &&`, `.status in ['Open', 'Frozen'] &&`, "compatible; now-accepted Payment.Plan 2"},
		{`2 * params.amount`, `params.amount + params.amount`, same},
		{`2 * params.amount`, `3 * params.amount`, "breaking; ends-differently Account.Deposit 1"},
		{`{ amount = "amount" }`, `{ amount = "amount + 1" }`, "breaking; ends-differently Payment.Send 3"},

		{`on_timeout = "Expire"`, "on_timeout = \"Expire\"\ndrop_ok = true", "compatible; other-setting Payment.Planned"},
		{`method = "POST"`, "method = \"POST\"\ndrop_ok = true", "compatible; other-setting Payment.Send -> notify"},
		{`method = "POST"`, "method = \"POST\"\ncancel_on_exit = true", "compatible; other-setting Payment.Send -> notify"},
		{`# more`, "[[liveness]]\nname = \"Ends\"\neventually = \"status == 'Closed'\"", "compatible; other-setting Account.Ends"},
	} {
		after := loadEdited(t, "bank", c.old, c.new)
		if got := strings.Join(summarize(t.Context(), before, after), "; "); got != c.want {
			t.Errorf("%s for %s:\n got %s\nwant %s", c.new, c.old, got, c.want)
		}
		if back := summarize(t.Context(), after, before); slices.Contains(back, same) != (c.want == same) {
			t.Errorf("%s for %s: got %v", c.old, c.new, back)
		}
	}
}

func TestNoReportShowsASecret(t *testing.T) {
	for _, c := range []struct{ name, old, new string }{
		{"bank", "secret1", "secret3"}, {"bank", "secret2", "secret3"}, {"specs", "retries = 3", `retries = 3, key = "secret3"`},
	} {
		r := must(diff.Run(t.Context(), loadEdited(t, c.name, "", ""), loadEdited(t, c.name, c.old, c.new), search.Options{}))
		if text := string(must(json.Marshal(r))); len(r.Changes) != 1 || strings.Contains(text, "secret") {
			t.Errorf("%s for %s: %s", c.new, c.old, text)
		}
	}
}
