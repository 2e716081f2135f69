package main

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/spf13/cobra"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/tool/project"
	"github.com/temper/temper/report"
	"github.com/temper/temper/spec"
)

// specFlags says which specs a command works on.
type specFlags struct {
	dirs   []string
	config string
}

// addSpecFlags adds --specs-dir and --config.
func addSpecFlags(cmd *cobra.Command) *specFlags {
	var f specFlags
	cmd.Flags().StringArrayVarP(&f.dirs, "specs-dir", "s", nil,
		"a `directory` of *.ioa.toml files; repeat it for several (default specs)")
	cmd.Flags().StringVar(&f.config, "config", "", "the settings `file` (default: the nearest "+project.ConfigName+")")
	must(cmd.MarkFlagDirname("specs-dir"))
	must(cmd.MarkFlagFilename("config", "toml"))
	return &f
}

// settings reads temper.toml, and overrides its directories with those of the command line.
func (f *specFlags) settings() (*project.Config, error) {
	read, from := project.ReadConfig, f.config
	if from == "" {
		read, from = project.FindConfig, "."
	}
	config, err := read(from)
	if err == nil && len(f.dirs) > 0 {
		config.SpecsDirs = f.dirs
	}
	return config, err
}

// load reads the settings and the specs. A spec's load errors are in the set; see requireLoaded.
func (f *specFlags) load() (*spec.Set, *project.Config, error) {
	config, err := f.settings()
	if err != nil {
		return nil, nil, err
	}
	set, err := spec.LoadDirs(config.SpecsDirs...)
	if len(f.dirs) == 0 && errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%w\nname the directory of your specs with --specs-dir, or start one with temper init", err)
	}
	return set, config, err
}

// requireLoaded is for commands that need every file. If the set has load errors, it reports them and returns exitFound.
func requireLoaded(cmd *cobra.Command, set *spec.Set, format report.Format) error {
	r := project.LoadReport(set)
	if r.Verdict != finding.Fail {
		return nil
	}
	if err := report.Write(cmd.OutOrStdout(), format, r, reportOptions(set)); err != nil {
		return err
	}
	return exitFound
}

// noArguments is the cobra.PositionalArgs of a command that takes its specs from --specs-dir.
func noArguments(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("%s takes no arguments; for a directory of specs, write --specs-dir %s", cmd.Name(), args[0])
	}
	return nil
}
