//go:build unix

package vectors

import (
	"os/exec"
	"syscall"
)

// killWithChildren makes the adapter lead a group, so that a kill also reaches what a wrapper such as "go run" started.
func killWithChildren(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
