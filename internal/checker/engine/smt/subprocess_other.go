//go:build !linux

package smt

import (
	"os"
	"os/exec"
)

// killOnParentExit is not supported here. If this process exits, z3 finishes its current query, which has a resource
// limit, and exits at EOF.
func killOnParentExit(*exec.Cmd) {}

func terminate(process *os.Process) {
	_ = process.Kill() // fails only if it has exited
}
