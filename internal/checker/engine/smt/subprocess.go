package smt

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"runtime"
	"sync"
)

var (
	errStart  = errors.New("could not be started")
	errMemory = errors.New("ran out of memory")
)

const (
	minMegabytes        = 64  // Z3 needs about 20 to start
	outOfMemoryExitCode = 101 // Z3's ERR_MEMOUT
)

// subprocess is a running z3.
type subprocess struct {
	input    io.Writer
	output   *bufio.Reader
	kill     func()        // also unblocks a pending read or write
	exited   chan struct{} // closed once the process has exited
	exitCode int           // valid once exited is closed
}

func startSubprocess(program string, memory int64) (*subprocess, error) {
	c := &subprocess{exited: make(chan struct{})}
	started := make(chan error)
	go func() {
		defer close(c.exited)
		// Linux sends Pdeathsig when the starting thread exits, so that thread stays locked until the process has
		// exited.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		c.run(exec.Command(program, "-in", fmt.Sprintf("-memory:%d", min(max(memory>>20, minMegabytes), math.MaxInt32))), started)
	}()
	if err := <-started; err != nil {
		return nil, fmt.Errorf("%w (%w)", errStart, err)
	}
	return c, nil
}

// run starts cmd, reports on started, and returns once the process has been killed.
func (c *subprocess) run(cmd *exec.Cmd, started chan<- error) {
	killOnParentExit(cmd)
	input, inputErr := cmd.StdinPipe()
	output, outputErr := cmd.StdoutPipe()
	if err := errors.Join(inputErr, outputErr); err != nil {
		started <- err
		return
	}
	if err := cmd.Start(); err != nil {
		started <- err
		return
	}
	killed := make(chan struct{})
	c.input, c.output, c.kill = input, bufio.NewReader(output), sync.OnceFunc(func() { close(killed) })
	started <- nil
	<-killed
	terminate(cmd.Process)
	_ = cmd.Wait() // closes both pipes; the error adds nothing to the exit code
	c.exitCode = cmd.ProcessState.ExitCode()
}

// send writes text asynchronously, because z3 may fill its output pipe before it has read all input. A failed write
// shows as EOF on the output.
func (c *subprocess) send(text string) {
	go func() { _, _ = io.WriteString(c.input, text) }()
}

func (c *subprocess) receive() (sexpr, error) {
	reply, err := readSexpr(c.output)
	if errors.Is(err, io.EOF) || errors.Is(err, os.ErrClosed) {
		err = errors.New("it ended without an answer")
	}
	return reply, err
}
