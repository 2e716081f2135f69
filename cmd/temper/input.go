package main

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/temper/temper/internal/ir"
	"github.com/temper/temper/internal/ir/jitraw"
	"github.com/temper/temper/jit"
	"github.com/temper/temper/report"
)

// tables compiles the specs, all of which must load.
func (f *specFlags) tables(cmd *cobra.Command, format report.Format) (*jit.Tables, error) {
	set, _, err := f.load()
	if err == nil {
		err = requireLoaded(cmd, set, format)
	}
	if err != nil {
		return nil, err
	}
	return jitraw.New(ir.Compile(set)), nil
}

// openInput opens a file, or for "-" standard input, where Ctrl-C ends a read that is waiting.
func openInput(cmd *cobra.Command, path string) (io.ReadCloser, error) {
	if path != "-" {
		return os.Open(path)
	}
	from, to := io.Pipe()
	context.AfterFunc(cmd.Context(), func() { to.CloseWithError(cmd.Context().Err()) })
	go func() {
		_, err := io.Copy(to, cmd.InOrStdin())
		to.CloseWithError(err)
	}()
	return from, nil
}

// checkOutputPaths returns an error if one of outputs is the same file as one of inputs.
func checkOutputPaths(inputs []string, outputs ...string) error {
	for _, output := range outputs {
		for _, input := range inputs {
			in, inErr := os.Stat(input)
			if out, err := os.Stat(output); err == nil && inErr == nil && os.SameFile(in, out) {
				return fmt.Errorf("%s is an input, so it cannot be an output too", output)
			}
		}
	}
	return nil
}
