//go:build !unix

package vectors

import "os/exec"

// killWithChildren has no process group to use here, so a kill reaches only the adapter itself.
func killWithChildren(*exec.Cmd) {}
