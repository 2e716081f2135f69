package main

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"github.com/temper/temper/internal/tool/project"
	"github.com/temper/temper/report"
	"github.com/temper/temper/spec"
)

// errorRecordingWriter records the first write error on standard output, so that run reports it and commands need not
// check each write.
type errorRecordingWriter struct {
	out io.Writer
	err error
}

func (w *errorRecordingWriter) Write(p []byte) (int, error) {
	n, err := w.out.Write(p)
	if w.err == nil {
		w.err = err
	}
	return n, err
}

// printf writes to a command's standard output, whose errors run reports.
func printf(out io.Writer, format string, args ...any) { _, _ = fmt.Fprintf(out, format, args...) }

// isTerminal reports whether f is a terminal that understands escape sequences.
func isTerminal(f *os.File) bool {
	return term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb"
}

// reportOptions is for writing findings about set to standard output.
func reportOptions(set *spec.Set) report.Options {
	return report.Options{
		Sources: set.Sources, Specs: set, Rules: project.Rules(), Version: version(), Root: project.Root(),
		Color: isTerminal(os.Stdout) && os.Getenv("NO_COLOR") == "",
	}
}
