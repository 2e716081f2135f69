package simulate

import (
	"context"
	"testing"
)

func TestOnlyAnUnusedAnswerMakesARefMissing(t *testing.T) {
	ctx, a := context.Background(), answers{queue: []answer{{entity: "User", id: "ann"}, {entity: "User", id: "bob"}, {entity: "User", id: "eve", status: "Active"}}}
	a.next("User", "ann") // a guard reads the status
	for id, want := range map[string]bool{"ann": true, "bob": false, "eve": true, "other": true} {
		if got, err := a.readExists(ctx, "User", id); got != want || err != nil {
			t.Errorf("%s: got %t and %v, want %t", id, got, err, want)
		}
	}
}
