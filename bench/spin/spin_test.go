package spin_test

import (
	"os/exec"
	"testing"
	"time"

	"github.com/temper/temper/bench/family"
	"github.com/temper/temper/bench/spin"
)

func TestVisits(t *testing.T) {
	for _, program := range []string{"spin", "gcc"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("needs %s", program)
		}
	}
	for _, c := range []struct {
		size        int
		limit       time.Duration
		least, most float64
	}{{4, time.Minute, 6944, 6944}, {20, 2 * time.Second, 1, 1e9}} {
		files, err := family.Files("ring", c.size, family.Options{})
		if err != nil {
			t.Fatal(err)
		}
		got, err := spin.Visits(t.Context(), t.TempDir(), string(files[family.SpinModel].Data), c.limit)
		if err != nil || got < c.least || got > c.most {
			t.Errorf("ring %d: got %v states (%v), want %v to %v", c.size, got, err, c.least, c.most)
		}
	}
}
