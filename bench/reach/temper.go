package main

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"math/big"
	"os"

	"github.com/temper/temper/bench/family"
	"github.com/temper/temper/bench/process"
)

// bench is a built temper, and a directory to work in.
type bench struct{ temper, workDirectory string }

func (b bench) write(name string, size int, options family.Options) (string, error) {
	files, err := family.Files(name, size, options)
	if err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(b.workDirectory, name)
	if err != nil {
		return "", err
	}
	return dir, os.CopyFS(dir, files)
}

// explore returns the number of states, or nil if temper runs out of time or memory.
func (b bench) explore(ctx context.Context, dirs ...string) (*big.Float, process.Measure, error) {
	args := append([]string{"explore", "--max-count", "3", "--engine", "symbolic", "--format", "json", "--timeout", limit.String()}, dirs...)
	m, err := process.Run(ctx, "", b.temper, args...)
	if m.ExitCode == process.ExitIncomplete {
		return nil, m, nil
	}
	if err != nil {
		return nil, m, err
	}
	var reply struct {
		States *big.Float `json:"states"`
	}
	err = json.Unmarshal(m.Output, &reply)
	return reply.States, m, err
}

func (b bench) verify(ctx context.Context, dirs ...string) (string, process.Measure, error) {
	args := []string{"--timeout", limit.String()}
	for _, dir := range dirs {
		args = append(args, "--specs-dir", dir)
	}
	reply, m, err := process.Verify(ctx, b.temper, args...)
	if err != nil {
		return "", m, err
	}
	undecided := 0
	for _, finding := range reply.Findings {
		if finding.Severity == "undecided" {
			undecided++
		}
	}
	if undecided > 0 {
		reply.Verdict += fmt.Sprintf(" (%d undecided)", undecided)
	}
	return reply.Verdict, m, nil
}
