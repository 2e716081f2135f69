package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestCompareChecksThatTheCountsAgree(t *testing.T) {
	needSpin(t)
	*rounds = 1
	for states, wantError := range map[string]string{"243": "", "244": "temper counts 244 states, but the models for Spin have 243"} {
		workDirectory := t.TempDir()
		temper := filepath.Join(workDirectory, "temper")
		if err := os.WriteFile(temper, []byte("#!/bin/sh\necho '{\"verdict\": \"pass\", \"states\": \""+states+"\"}'\n"), 0o700); err != nil {
			t.Fatal(err)
		}
		_, err := compare(t.Context(), temper, workDirectory, "tracks:2", []string{"baseline"})
		if (err == nil) != (wantError == "") || err != nil && !strings.Contains(err.Error(), wantError) {
			t.Errorf("%s states: got %v, want %q", states, err, wantError)
		}
	}
}

func TestACountThatDiffersFromSpinsIsAnError(t *testing.T) {
	needSpin(t)
	part := component{promela: "bit b;\nactive proctype p() { do :: b = !b od }\n", states: 3}
	_, err := buildCheckers(t.Context(), t.TempDir(), []component{part}, quickBuildFlags)
	if err == nil || !strings.Contains(err.Error(), "temper counts 3 states, but Spin 2") {
		t.Errorf("got %v", err)
	}
}

func TestAuditConfirmsACountAndCatchesAWrongOne(t *testing.T) {
	needSpin(t)
	s, err := prepareSubject(t.TempDir(), "pipeline:2")
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	a := &audit{out: &out, workDirectory: t.TempDir(), searched: map[string]*checker{}}
	if err := a.checkSubject(t.Context(), s); err != nil || a.counts != 1 || a.disagreements > 0 {
		t.Fatalf("%v\n%s", err, &out)
	}
	for _, pan := range a.searched {
		pan.states++
	}
	if err := a.checkSubject(t.Context(), s); err != nil || a.disagreements != 1 {
		t.Errorf("a wrong count passes: %v\n%s", err, &out)
	}
}
