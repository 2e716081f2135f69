package verify_test

import (
	"bytes"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/spec"
	"github.com/temper/temper/verify"
)

// forEachProvedApp runs test on each directory of specs that passes and whose proofs need lemmas.
func forEachProvedApp(t *testing.T, test func(t *testing.T, set *spec.Set)) {
	t.Helper()
	dirs := []string{"../specs", "../examples/wallet", "../examples/saga", "../bench/protocol/kv", "../bench/protocol/mesi", "../bench/protocol/ticket"}
	cases, _ := filepath.Glob("../testdata/cases/a[gs]*/*") // aggregates and async
	for _, dir := range cases {
		if _, want := loadCase(t, strings.TrimPrefix(filepath.ToSlash(dir), "../testdata/cases/")); want.Verdict == finding.Pass {
			dirs = append(dirs, dir)
		}
	}
	if testing.Short() {
		dirs = dirs[:2]
	}
	for _, dir := range dirs {
		t.Run(strings.TrimPrefix(dir, "../"), func(t *testing.T) {
			t.Parallel()
			set, err := spec.LoadDirs(dir)
			if err != nil {
				t.Fatal(err)
			}
			test(t, set)
		})
	}
}

// collectCertificates verifies set, and returns its certificates by check.
func collectCertificates(t *testing.T, set *spec.Set) map[string][]byte {
	t.Helper()
	var mutex sync.Mutex
	scripts := map[string][]byte{}
	formatKey := func(c finding.Check) string {
		return fmt.Sprintf("%s %s.%s at line %d", c.Kind, c.Entity, c.Name, c.Line)
	}
	report := run(t, set, verify.Options{Z3: missingZ3, Certificate: func(check finding.Check, script []byte) error {
		mutex.Lock()
		defer mutex.Unlock()
		scripts[formatKey(check)] = script
		return nil
	}})
	if report.Verdict != finding.Pass {
		t.Errorf("got %s, want a pass", summarizeFindings(report))
	}
	for _, check := range report.Checks {
		if hasCertificate := scripts[formatKey(check)] != nil; hasCertificate != (len(check.Lemmas) > 0) {
			t.Errorf("%s has %d lemmas, and a certificate: %t", formatKey(check), len(check.Lemmas), hasCertificate)
		}
	}
	return scripts
}

func runCVC5(t *testing.T, script []byte) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "cvc5", "--lang=smt2")
	command.Stdin = bytes.NewReader(script)
	output, err := command.CombinedOutput()
	if err != nil {
		t.Errorf("cvc5: %v", err)
	}
	return strings.TrimSpace(string(output))
}

var lemmaDefinition = regexp.MustCompile(`(?m)^\(define-fun lemma_(\d+) \(\(x Int\) \(y Int\)\) Bool \(.*$`)

// removeLemma makes a lemma `true`, and removes its own obligations from the final assertion.
func removeLemma(script, definition, number []byte) []byte {
	script = bytes.Replace(script, definition, fmt.Appendf(nil, "(define-fun lemma_%s ((x Int) (y Int)) Bool true)", number), 1)
	return regexp.MustCompile(fmt.Sprintf(`\n  obligation_%s_\d+`, number)).ReplaceAll(script, nil)
}

func TestCVC5AcceptsEachCertificateAndNoneThatLacksANeededLemma(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("cvc5"); err != nil {
		t.Skip("cvc5 is not installed")
	}
	forEachProvedApp(t, func(t *testing.T, set *spec.Set) {
		scripts := collectCertificates(t, set)
		failsWithoutALemma := len(scripts) == 0
		for name, script := range scripts {
			if got := runCVC5(t, script); got != "unsat" {
				t.Errorf("%s: got %q, want unsat", name, got)
			}
			// An unsatisfiable core need not be minimal, so some lemmas can be removed.
			failsWithoutALemma = failsWithoutALemma || slices.ContainsFunc(lemmaDefinition.FindAllSubmatch(script, -1), func(match [][]byte) bool {
				return runCVC5(t, removeLemma(script, match[0], match[1])) == "sat"
			})
		}
		if !failsWithoutALemma {
			t.Error("each certificate is unsatisfiable with any one lemma removed")
		}
		t.Log(len(scripts), "certificates")
	})
}

func TestEachLemmaIsProvedAsAnInvariant(t *testing.T) {
	t.Parallel()
	forEachProvedApp(t, func(t *testing.T, set *spec.Set) {
		var lemmas []finding.Lemma
		for _, check := range run(t, set, verify.Options{Z3: missingZ3}).Checks {
			for _, lemma := range check.Lemmas {
				if !lemma.Internal && !slices.Contains(lemmas, lemma) {
					lemmas = append(lemmas, lemma)
				}
			}
		}
		sources := map[string][]byte{}
		for _, entity := range set.Entities {
			file := entity.Name.At.File
			sources[file] = slices.Clone(set.Sources[file])
			for i, lemma := range lemmas {
				if lemma.Entity == entity.Name.Text {
					sources[file] = fmt.Appendf(sources[file], "\n[[invariant]]\nname = \"Lemma%d\"\nassert = %q\n", i, lemma.Assert)
				}
			}
		}
		report := run(t, spec.LoadSources(sources), verify.Options{Z3: missingZ3})
		for i, lemma := range lemmas {
			if !slices.ContainsFunc(report.Checks, func(c finding.Check) bool { return c.Name == fmt.Sprint("Lemma", i) && c.Result == finding.Proved }) {
				t.Fatalf("Lemma%d %+v is not proved: %s", i, lemma, summarizeFindings(report))
			}
		}
		t.Log(len(lemmas), "lemmas")
	})
}
