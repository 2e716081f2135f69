package main

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/temper/temper/internal/textio"
)

//go:embed starter/*.ioa.toml
var starter embed.FS

func init() { register(initCommand) }

func initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init [DIR]",
		Short: "Write a small app that passes, to start from",
		Long:  "Init writes two linked specs into DIR, by default specs. It writes nothing if DIR already holds a spec.",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := append(args, "specs")[0]
			specs, err := fs.Sub(starter, "starter")
			must(err)
			written, err := copySpecs(dir, specs)
			if err != nil {
				return err
			}
			for _, path := range written {
				printf(cmd.OutOrStdout(), "wrote %s\n", textio.SanitizeLine(path))
			}
			printf(cmd.OutOrStdout(), "next: temper verify --specs-dir %q\n", dir)
			return nil
		},
	}
}

// copySpecs copies specs into dir, and returns their paths. On an error it removes what it created.
func copySpecs(dir string, specs fs.FS) (written []string, err error) {
	var createdDirs []string // innermost first
	for ancestor := filepath.Clean(dir); isMissing(ancestor) && ancestor != filepath.Dir(ancestor); ancestor = filepath.Dir(ancestor) {
		createdDirs = append(createdDirs, ancestor)
	}
	defer func() {
		if err != nil {
			for _, path := range slices.Concat(written, createdDirs) {
				_ = os.Remove(path) // the original error is the one to report
			}
		}
	}()
	if err := prepareDir(dir); err != nil {
		return nil, err
	}
	files, err := fs.ReadDir(specs, ".")
	must(err)
	for _, file := range files {
		text, err := fs.ReadFile(specs, file.Name())
		must(err)
		path := filepath.Join(dir, file.Name())
		if err := textio.WriteFileBytes(path, text); err != nil {
			return written, fmt.Errorf("%w, so nothing was written", err)
		}
		written = append(written, path)
	}
	return written, nil
}

func isMissing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// prepareDir makes a directory if it is missing, and refuses one that holds a spec.
func prepareDir(dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	// Some file systems ignore case.
	isSpec := func(entry fs.DirEntry) bool { return strings.HasSuffix(strings.ToLower(entry.Name()), ".ioa.toml") }
	if i := slices.IndexFunc(entries, isSpec); i >= 0 {
		return fmt.Errorf("%s exists, so nothing was written; name a directory without specs", filepath.Join(dir, entries[i].Name()))
	}
	return err
}
