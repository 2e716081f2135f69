package smt

import (
	"os"
	"os/exec"
	"syscall"
)

// killOnParentExit makes the kernel kill the subprocess when this process exits. The subprocess leads a process group,
// so that terminate also kills the children of a wrapper script.
func killOnParentExit(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
}

func terminate(process *os.Process) {
	_ = syscall.Kill(-process.Pid, syscall.SIGKILL) // fails only if they have all exited
}
