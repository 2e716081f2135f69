package main

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/term"

	"github.com/temper/temper/internal/textio"
	"github.com/temper/temper/verify/search"
)

const (
	progressDelay    = 500 * time.Millisecond // a quick run shows nothing
	progressInterval = 100 * time.Millisecond
	clearLine        = "\r\x1b[K"
)

// progress is a status line on standard error. It shows nothing unless that is a terminal. Any goroutine may use it.
type progress struct {
	mutex sync.Mutex
	out   io.Writer // nil: off
	width int
	next  time.Time
	shown bool
}

// startProgress returns a status line. Call its clear method before writing the result.
func startProgress() *progress {
	if !isTerminal(os.Stderr) {
		return &progress{}
	}
	width, _, _ := term.GetSize(int(os.Stderr.Fd()))
	return &progress{out: os.Stderr, width: max(width, 40), next: time.Now().Add(progressDelay)}
}

// showf replaces the line, unless it changed a moment ago.
func (p *progress) showf(format string, args ...any) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.out == nil || time.Now().Before(p.next) {
		return
	}
	p.next, p.shown = time.Now().Add(progressInterval), true
	printf(p.out, "%s%.*s", clearLine, p.width-1, textio.SanitizeLine(fmt.Sprintf(format, args...)))
}

// showSearch is a verify.Options.Progress callback.
func (p *progress) showSearch(at search.Progress) {
	if states := humanize.Comma(at.States); at.Total == 0 {
		p.showf("%s states", states)
	} else {
		p.showf("[%d/%d] %s states in %s", at.Done, at.Total, states, at.Model)
	}
}

// clear erases the line and disables further output.
func (p *progress) clear() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.shown {
		printf(p.out, clearLine)
	}
	p.out, p.shown = nil, false
}
