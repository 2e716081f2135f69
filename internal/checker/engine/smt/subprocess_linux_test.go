package smt

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/temper/temper/internal/checker/system"
)

// writeFakeZ3 writes a shell script that replaces z3. The script first writes its process id to a file beside itself.
func writeFakeZ3(t *testing.T, body string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "fake z3")
	if err := os.WriteFile(path, []byte("#!/bin/sh\necho $$ >\"$0.pid\"\n"+body+"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

// scriptedReplies returns a script that answers each check with the next of verdicts, and then repeats the last.
func scriptedReplies(verdicts string) string {
	return `set -- ` + verdicts + `
while read -r line; do case $line in
"(get-info"*) echo "(:rlimit 1)";;
"(check-sat"*|"(apply"*|"(get-"*) echo "$1"; [ $# = 1 ] || shift;;
esac; done`
}

func solveQuota(ctx context.Context, solver *Solver) system.QueryResult {
	b := newSystemBuilder()
	used, limit := addQuota(b)
	return solver.Solve(ctx, &b.system, reaches(b.less(limit, used)), Lemmas{})
}

func waitFor(t *testing.T, what string, isDone func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !isDone(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("timed out waiting until " + what)
		}
	}
}

func waitForPID(t *testing.T, script string) string {
	t.Helper()
	var id []byte
	waitFor(t, "the script runs", func() bool {
		id, _ = os.ReadFile(script + ".pid")
		return len(id) > 0
	})
	return strings.TrimSpace(string(id))
}

func hasExited(process string) bool {
	stat, err := os.ReadFile("/proc/" + process + "/stat")
	return err != nil || strings.Contains(string(stat), ") Z ")
}

func TestSolverFailuresGiveUnknown(t *testing.T) {
	for name, c := range map[string]struct{ body, want string }{
		"crash":            {"read -r line; kill -KILL $$", "ended without an answer"},
		"garbage":          {"printf 'hello\\033[2J\\n'; exec sleep 60", `printed "hello"`},
		"endless output":   {"exec yes '(((('", "not SMT-LIB"},
		"always unsat":     {scriptedReplies("unsat"), "simplest queries"},
		"always unknown":   {scriptedReplies("unknown"), "simplest queries"},
		"unknown later":    {scriptedReplies("sat unsat unknown"), "neither a proof nor a trace"},
		"garbage later":    {scriptedReplies("sat unsat unsat maybe"), `printed "maybe"`},
		"a lost assertion": {`echo '(error "no ) such sort")';` + scriptedReplies("sat unsat"), "such sort"},
	} {
		t.Run(name, func(t *testing.T) {
			path := writeFakeZ3(t, c.body)
			solver := New(path, gibibyte)
			outcome := solveQuota(t.Context(), solver)
			if outcome.Outcome != system.Unknown || !strings.Contains(outcome.Reason, c.want) || !strings.Contains(outcome.Reason, "--z3") {
				t.Errorf("got %+v, want a reason with %q and --z3", outcome, c.want)
			}
			if solver.Close(); !hasExited(waitForPID(t, path)) {
				t.Error("the child outlived Close")
			}
		})
	}
}

func TestZ3MemoryLimit(t *testing.T) {
	z3 := realSolver(t).program
	solver := New(writeFakeZ3(t, `seq 1000000 | sed 's/.*/(declare-const x& Int)(assert (< x& &))/' | "`+z3+`" "$@"`), 1)
	defer solver.Close()
	if outcome := solveQuota(t.Context(), solver); outcome.Outcome != system.Unknown || !strings.Contains(outcome.Reason, "--max-memory") {
		t.Errorf("got %+v", outcome)
	}
}

func TestMissingProgram(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	solver := New("", gibibyte)
	defer solver.Close()
	if outcome := solveQuota(t.Context(), solver); outcome.Outcome != system.Unknown || !strings.Contains(outcome.Reason, "install z3") {
		t.Errorf("got %+v", outcome)
	}
}

func TestAHungChildIsReplaced(t *testing.T) {
	z3 := realSolver(t).program
	path := writeFakeZ3(t, `[ -e "$0.sleep.pid" ] && exec "`+z3+`" "$@"
sleep 60 & echo $! >"$0.sleep.pid"; wait`)
	solver := New(path, gibibyte)
	defer solver.Close()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	results := make(chan system.QueryResult, 1)
	go func() { results <- solveQuota(ctx, solver) }()
	grandchild := waitForPID(t, path+".sleep")
	cancel()
	if outcome := <-results; outcome.Outcome != system.Unknown || !strings.Contains(outcome.Reason, "--timeout") {
		t.Errorf("got %+v", outcome)
	}
	waitFor(t, "the wrapper's child is gone", func() bool { return hasExited(grandchild) })
	var processes [2]string
	for i := range processes {
		if outcome := solveQuota(t.Context(), solver); outcome.Outcome != system.Unreachable {
			t.Errorf("after the hang, got %+v", outcome)
		}
		processes[i] = waitForPID(t, path)
	}
	if processes[0] != processes[1] {
		t.Error("a working subprocess was not reused")
	}
}

func TestNoChildOutlivesAKilledParent(t *testing.T) {
	if path := os.Getenv("SMT_TEST_CHILD"); path != "" {
		solveQuota(t.Context(), New(path, gibibyte))
		return
	}
	path := writeFakeZ3(t, "exec sleep 60")
	parent := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), "SMT_TEST_CHILD="+path)
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	child := waitForPID(t, path)
	if err := parent.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = parent.Wait() // it was killed
	waitFor(t, "the child is gone", func() bool { return hasExited(child) })
}
