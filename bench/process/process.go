// Package process runs a program and measures it. [Run] gives a [Measure]. It needs Linux.
package process

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"syscall"
	"time"
)

// Measure is one run of a whole process.
type Measure struct {
	Output     []byte
	ExitCode   int
	Seconds    float64
	CPUSeconds float64
	Megabytes  float64 // peak resident memory
}

// Run runs a program in dir. If it starts and then fails, Run returns its measure as well as an error.
func Run(ctx context.Context, dir, program string, args ...string) (Measure, error) {
	var output, stderr bytes.Buffer
	command := exec.CommandContext(ctx, program, args...)
	command.Dir, command.Stdout, command.Stderr = dir, &output, &stderr
	start := time.Now()
	err := command.Run()
	m := Measure{Output: output.Bytes(), Seconds: time.Since(start).Seconds()}
	if state := command.ProcessState; state != nil {
		m.ExitCode, m.CPUSeconds = state.ExitCode(), (state.UserTime() + state.SystemTime()).Seconds()
		if usage, ok := state.SysUsage().(*syscall.Rusage); ok {
			m.Megabytes = float64(usage.Maxrss) / 1024 // Linux gives KiB
		}
	}
	if err != nil {
		return m, fmt.Errorf("%v: %w\n%s%s", command, err, &output, &stderr)
	}
	return m, nil
}
