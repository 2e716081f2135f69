package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/temper/temper/internal/textio"
	"github.com/temper/temper/internal/tool/gogen"
	"github.com/temper/temper/report"
)

func init() { register(genCommand) }

func genCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "gen",
		Short: "Generate code from the specs",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return errors.New("name the language: temper gen go") },
	}
	cmd.AddCommand(genGoCommand())
	return cmd
}

func genGoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "go",
		Short:   "Write typed Go constants, parameters and methods over the embedded specs",
		Example: "  //go:generate temper gen go --specs-dir specs",
		Args:    noArguments,
	}
	specs := addSpecFlags(cmd)
	output := cmd.Flags().StringP("output", "o", "specs_gen.go", "the `file` to write; the specs must be in or under its directory")
	name := cmd.Flags().String("package", os.Getenv("GOPACKAGE"), "the `name` of the file's package; go generate supplies it")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *name == "" {
			return errors.New("give --package, or run this from go generate")
		}
		set, config, err := specs.load()
		if err != nil {
			return err
		}
		if err := requireLoaded(cmd, set, report.Text); err != nil {
			return err
		}
		return writeGo(*output, *name, config.SpecsDirs)
	}
	return cmd
}

func writeGo(output, packageName string, specsDirs []string) error {
	if old, _ := os.ReadFile(output); len(old) > 0 && !bytes.HasPrefix(old, []byte(gogen.Header)) {
		return fmt.Errorf("%s was not written by temper gen go: remove it, or give another --output", output)
	}
	root, err := filepath.Abs(filepath.Dir(output))
	if err != nil {
		return err
	}
	dirs := make([]string, len(specsDirs))
	for i, dir := range specsDirs {
		absolute, err := filepath.Abs(dir)
		if err != nil {
			return err
		}
		inside, err := filepath.Rel(root, absolute)
		if err != nil || !filepath.IsLocal(inside) {
			return fmt.Errorf("go:embed cannot reach %s from %s: give an --output in or above the specs directory", dir, output)
		}
		dirs[i] = filepath.ToSlash(inside)
	}
	source, err := gogen.Generate(packageName, os.DirFS(root), dirs...)
	if err != nil {
		return err
	}
	return textio.WriteFileBytes(output, source)
}
