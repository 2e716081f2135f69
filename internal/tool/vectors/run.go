package vectors

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"time"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/textio"
)

// Report is the result of testing an adapter.
type Report struct {
	Verdict finding.Verdict `json:"verdict"`
	Passed  int             `json:"passed"`
	Failed  []Result        `json:"failed"`
	Skipped []Result        `json:"skipped"`
	NotRun  int             `json:"not_run"`
	// Faults says what was wrong with the adapter as a whole.
	Faults []string `json:"faults,omitempty"`
}

// Result is a vector that did not pass.
type Result struct {
	Name    string   `json:"name"`
	Request Request  `json:"request"`
	Records []Record `json:"records"`
	Pending []Work   `json:"pending,omitempty"`
	Why     []string `json:"why"`
}

// Adapter is a program that speaks the protocol.
type Adapter struct {
	Command []string
	Stderr  io.Writer
	Timeout time.Duration // for each reply, and for its exit
}

// Run sends every vector to an adapter. Only one that cannot be started is an error: all else that it does is reported.
func Run(ctx context.Context, file *File, adapter Adapter) (*Report, error) {
	p, err := adapter.start(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot start the adapter: %w", err)
	}
	r := &Report{Failed: []Result{}, Skipped: []Result{}, NotRun: len(file.Vectors)}
	err = r.exchangeHello(p, file.Format, file.Digest)
	for i := 0; err == nil && i < len(file.Vectors); i++ {
		err = r.runVector(p, &file.Vectors[i])
	}
	if exit := p.stop(err); ctx.Err() != nil {
		return nil, ctx.Err()
	} else if exit != nil {
		r.Faults = append(r.Faults, exit.Error())
	}
	switch {
	case len(r.Failed) > 0 || r.Faults != nil:
		r.Verdict = finding.Fail
	case len(r.Skipped) > 0 || r.Passed == 0:
		r.Verdict = finding.Incomplete
	default:
		r.Verdict = finding.Pass
	}
	return r, nil
}

func (r *Report) exchangeHello(p *process, protocol Protocol, digest string) error {
	var received hello
	switch err := exchange(p, hello{protocol, digest}, &received); {
	case err != nil:
		return fmt.Errorf("at the greeting, %w", err)
	case received.Protocol != protocol:
		return fmt.Errorf("the adapter speaks protocol %d, and the vectors are for protocol %d; write them with --protocol %[1]d", received.Protocol, protocol)
	case received.Digest != "" && received.Digest != digest:
		r.Faults = append(r.Faults, fmt.Sprintf("the adapter runs the tables %.12s, and the vectors are for %.12s", received.Digest, digest))
	}
	return nil
}

func (r *Report) runVector(p *process, v *Vector) error {
	var got reply
	switch err := exchange(p, v.Question, &got); {
	case err != nil:
		return fmt.Errorf("at %q, %w", v.Name, err)
	case got.Name != v.Name:
		return fmt.Errorf("at %q, the adapter replied to %.200q", v.Name, got.Name)
	case got.Skip != "":
		r.Skipped = append(r.Skipped, Result{v.Name, v.Request, v.Records, v.Pending, []string{got.Skip}})
	case got.Outcome == nil:
		return fmt.Errorf(`at %q, the adapter's reply has neither "accepted" nor "skip"`, v.Name)
	default:
		if why := listDifferences(&v.Expect, got.Outcome); why != nil {
			r.Failed = append(r.Failed, Result{v.Name, v.Request, v.Records, v.Pending, why})
		} else {
			r.Passed++
		}
	}
	r.NotRun--
	return nil
}

var errEnded = errors.New("the adapter ended without a reply")

// process is a running adapter.
type process struct {
	cmd     *exec.Cmd
	kill    context.CancelFunc
	in      io.WriteCloser
	out     *textio.LineReader
	timeout time.Duration
}

func (a Adapter) start(ctx context.Context) (*process, error) {
	ctx, kill := context.WithCancel(ctx)
	cmd := exec.CommandContext(ctx, a.Command[0], a.Command[1:]...)
	cmd.Stderr, cmd.WaitDelay = a.Stderr, time.Second
	killWithChildren(cmd)
	in, inErr := cmd.StdinPipe()
	out, err := cmd.StdoutPipe()
	if err = errors.Join(inErr, err); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		kill()
		return nil, err
	}
	// A child of the adapter may have the pipes open, so killing alone would not end a read or a write.
	context.AfterFunc(ctx, func() { _, _ = in.Close(), out.Close() })
	return &process{cmd, kill, in, textio.NewLineReader(out, maxLine), a.Timeout}, nil
}

// exchange sends one line and reads one.
func exchange[Sent hello | Question, Got hello | reply](p *process, sent Sent, got *Got) error {
	timer := time.AfterFunc(p.timeout, p.kill)
	_, _ = p.in.Write(encodeJSON(sent)) // if the adapter is gone, what it wrote or did not write says more
	line, err := p.out.Next()
	switch {
	case !timer.Stop():
		return fmt.Errorf("the adapter did not reply within %v; it must flush its output after each line", p.timeout)
	case errors.Is(err, io.EOF):
		return errEnded
	case err != nil:
		return fmt.Errorf("the adapter's output: %w", err)
	}
	if err := decode(line, got); err != nil {
		return fmt.Errorf("the adapter printed %.200q: %w", line, err)
	}
	return nil
}

// stop ends the process. It returns the failure that came before, or else what is wrong with the way it ended.
func (p *process) stop(failure error) error {
	defer p.kill()
	if failure != nil && !errors.Is(failure, errEnded) {
		p.kill()
	}
	timer := time.AfterFunc(p.timeout, p.kill)
	_ = p.in.Close() // it may be closed already
	if failure == nil {
		if line, err := p.out.Next(); err == nil {
			failure = fmt.Errorf("after its last reply the adapter printed %.200q", line)
			p.kill()
		}
	}
	err := p.cmd.Wait()
	switch inTime := timer.Stop(); {
	case errors.Is(failure, errEnded):
		return fmt.Errorf("%w (%v)", failure, p.cmd.ProcessState)
	case failure != nil:
		return failure
	case !inTime:
		return fmt.Errorf("the adapter did not exit within %v of the end of its input", p.timeout)
	case err != nil:
		return fmt.Errorf("after its last reply the adapter failed: %w", err)
	}
	return nil
}
