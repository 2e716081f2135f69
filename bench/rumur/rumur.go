package rumur

import (
	"context"
	"encoding/xml"
	"errors"
	"os"
	"path/filepath"
	"runtime"

	"github.com/temper/temper/bench/process"
)

// Options selects how a checker is built.
type Options struct {
	Symmetry bool // reduce scalarsets with Rumur's default heuristic
	Optimize bool // compile with the flags that Rumur recommends
}

// Result is one complete search.
type Result struct {
	StateCount    int64
	Errors        []string // the messages of violated invariants and other errors
	BuildSeconds  float64  // CPU time to generate and compile the checker
	SearchSeconds float64  // CPU time
}

// Check searches model on one thread, without deadlock detection. It writes its files into directory.
func Check(ctx context.Context, directory, model string, options Options) (Result, error) {
	if err := os.WriteFile(filepath.Join(directory, "model.m"), []byte(model), 0o600); err != nil {
		return Result{}, err
	}
	symmetry, gccFlags := "off", []string{"-std=c11", "-w", "-o", "checker", "checker.c", "-lpthread"}
	if options.Symmetry {
		symmetry = "heuristic"
	}
	if options.Optimize {
		gccFlags = append(gccFlags, "-O3", "-march=native", "-fwhole-program")
	}
	if runtime.GOARCH == "amd64" {
		gccFlags = append(gccFlags, "-mcx16")
	}
	generation, err := process.Run(ctx, directory, "rumur", "--threads", "1", "--deadlock-detection", "off",
		"--symmetry-reduction", symmetry, "--output-format", "machine-readable", "--output", "checker.c", "model.m")
	if err != nil {
		return Result{}, err
	}
	compilation, err := process.Run(ctx, directory, "gcc", gccFlags...)
	if err != nil {
		return Result{}, err
	}
	search, searchErr := process.Run(ctx, directory, "./checker")
	var output struct {
		Errors  []string `xml:"error>message"`
		Summary struct {
			States int64 `xml:"states,attr"`
		} `xml:"summary"`
	}
	// The checker exits with 1 if it finds an error in the model, which is a result.
	if err := xml.Unmarshal(search.Output, &output); err != nil || searchErr != nil && len(output.Errors) == 0 {
		return Result{}, errors.Join(searchErr, err)
	}
	return Result{output.Summary.States, output.Errors, generation.CPUSeconds + compilation.CPUSeconds, search.CPUSeconds}, nil
}
