package lsp

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/temper/temper/internal/tool/project"
	"github.com/temper/temper/verify"
)

// ErrNoShutdown says that the editor disconnected without asking the server to shut down.
var ErrNoShutdown = errors.New("the editor disconnected without a shutdown request")

// Options is what the server takes from its command line.
type Options struct {
	Version string
	// Verify returns the options of a verification, given the budgets of a temper.toml.
	Verify func(project.Budgets) (verify.Options, error)
	// PollInterval is how often files on disk are checked for changes; 0 means every second.
	PollInterval time.Duration
}

type phase uint8

const (
	starting phase = iota
	running
	shutDown
)

// server belongs to the goroutine of Serve. Other goroutines send it work through events.
type server struct {
	ctx                 context.Context
	options             Options
	out                 io.Writer
	events              chan func()
	polls               <-chan time.Time
	phase               phase
	ended               bool
	streamErr           error    // why the editor's stream could not be read
	waiting             sync.Map // the id of each queued request → *atomic.Bool, which says that it was cancelled
	supportsCodeActions bool

	documents   map[string]*document // the open ones, by path
	pending     map[string]cause     // by directory
	checks      map[string]*check    // by the directories of a set
	loaded      map[string]*loaded   // likewise
	searches    errgroup.Group
	shownErrors map[string]bool
}

// eventQueueSize is how many messages may wait. Edits that arrive while the specs are linted are then linted once.
const eventQueueSize = 64

// Serve answers an editor until it says exit, its stream ends, or ctx is done.
func Serve(ctx context.Context, in io.Reader, out io.Writer, options Options) error {
	ctx, stop := context.WithCancel(ctx)
	s := &server{
		ctx: ctx, options: options, out: out, events: make(chan func(), eventQueueSize), documents: map[string]*document{},
		pending: map[string]cause{}, checks: map[string]*check{}, loaded: map[string]*loaded{}, shownErrors: map[string]bool{},
	}
	s.polls = time.Tick(cmp.Or(options.PollInterval, defaultPollInterval))
	defer func() { _ = s.searches.Wait() }() // each search posts its own error
	defer stop()
	go s.listen(bufio.NewReaderSize(in, maxHeaderBytes))
	for !s.ended && ctx.Err() == nil {
		s.step()
	}
	if s.phase != shutDown && ctx.Err() == nil {
		return errors.Join(ErrNoShutdown, s.streamErr)
	}
	return nil
}

// listen queues the editor's messages.
func (s *server) listen(in *bufio.Reader) {
	for s.ctx.Err() == nil {
		switch m, err := readMessage(in); {
		case err != nil:
			s.post(func() {
				if s.ended = true; !errors.Is(err, io.EOF) {
					s.streamErr = fmt.Errorf("its last message cannot be read: %w", err)
				}
			})
			return
		case m.Method == "" && m.failure == nil: // a response, though the server asks nothing
		case m.Method == "$/cancelRequest" && m.ID == nil:
			if cancelled, found := s.waiting.Load(string(m.Params.ID)); found {
				cancelled.(*atomic.Bool).Store(true)
			}
		case m.ID == nil:
			s.post(func() { s.handleNotification(m) })
		default:
			cancelled := new(atomic.Bool)
			s.waiting.Store(string(m.ID), cancelled)
			s.post(func() {
				s.waiting.Delete(string(m.ID))
				s.handleRequest(m, cancelled.Load())
			})
		}
	}
}

// step handles one event or, if none waits, checks one directory that has changed.
func (s *server) step() {
	defer recoverPanic(s.showError)
	if len(s.events) == 0 {
		for dir, reason := range s.pending {
			delete(s.pending, dir)
			s.refresh(dir, reason)
			return
		}
	}
	select {
	case event := <-s.events:
		event()
	case <-s.polls:
		s.pollDisk()
	case <-s.ctx.Done():
	}
}

// recoverPanic reports a panic as an error, so that the server keeps running. It must be deferred.
func recoverPanic(report func(error)) {
	if failure := recover(); failure != nil {
		report(&responseError{codeInternalError, fmt.Sprintf("internal fault, please report it: %v", failure)})
	}
}

func (s *server) post(event func()) {
	select {
	case s.events <- event:
	case <-s.ctx.Done():
	}
}

func (s *server) notify(method string, params any) {
	writeMessage(s.out, notification{"2.0", method, params})
}

// showError shows an error to the user, but not again on each keystroke.
func (s *server) showError(err error) {
	if message := "temper: " + err.Error(); !s.shownErrors[message] {
		s.shownErrors[message] = true
		s.notify("window/showMessage", showMessageParams{severityError, message})
	}
}
