package spec

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Subdirectories are scanned only for a hint, so the scan stops early in a large tree.
const (
	maxScanDepth       = 4
	maxScanDirectories = 200
	maxScanBytes       = 64 << 10
)

// directoryListing classifies the files of a directory, by paths within it.
type directoryListing struct {
	dir      Dir
	files    []string // those to read
	misnamed []string // those that are meant to be read, and would be skipped because of their names
	nested   []string // specs in subdirectories
	policies []string
	copies   []string // backups and other copies of specs
}

func scanDirectory(dir Dir) (*directoryListing, error) {
	c := &directoryListing{dir: dir}
	directories := []string{"."}
	for i := 0; i < len(directories) && i < maxScanDirectories; i++ {
		entries, err := fs.ReadDir(dir.FS, directories[i])
		if err != nil && i == 0 {
			return nil, fmt.Errorf("cannot read the specs directory %s: %w", dir.Path, err)
		}
		for _, entry := range entries {
			name := path.Join(directories[i], entry.Name())
			switch {
			case strings.HasPrefix(entry.Name(), "."): // the lock files of editors, and the like
			case !entry.IsDir():
				c.classify(name, i == 0)
			case strings.Count(name, "/") < maxScanDepth:
				directories = append(directories, name)
			}
		}
	}
	if !slices.ContainsFunc(c.files, func(name string) bool { return name != crossInvariantsFile }) {
		return nil, c.noSpecs()
	}
	return c, nil
}

func (c *directoryListing) classify(name string, top bool) {
	switch {
	case top && Reads(name):
		c.files = append(c.files, name)
	case strings.HasSuffix(name, specSuffix):
		c.nested = append(c.nested, name)
	case strings.HasSuffix(name, ".cedar"):
		c.policies = append(c.policies, name)
	case !top:
	case c.isMisnamed(name):
		// A file such as order.base.toml beside order.ioa.toml is the input of a generator.
		if _, err := fs.Stat(c.dir.FS, expectedFileName(name)); err == nil && expectedFileName(name) != crossInvariantsFile {
			c.copies = append(c.copies, name)
		} else {
			c.misnamed = append(c.misnamed, name)
		}
	case strings.Contains(strings.ToLower(name), specSuffix) || strings.HasPrefix(name, crossInvariantsFile):
		c.copies = append(c.copies, name)
	}
}

// sourceExtensions are those that a spec gets by mistake. Others, such as .bak and .orig, mark a file that is set aside.
var sourceExtensions = []string{"", ".toml", ".tml", ".tom", ".txt", ".ioa"}

var automatonHeader = regexp.MustCompile(`(?m)^\x{FEFF}?[ \t]*\[[ \t]*automaton[ \t]*\]`)

// isMisnamed is for names such as order.toml, order.ioa.TOML, order.ioa.toml.txt and cross_invariants.toml.
func (c *directoryListing) isMisnamed(name string) bool {
	lower := strings.ToLower(strings.TrimSpace(name))
	if !slices.Contains(sourceExtensions, path.Ext(lower)) {
		return false
	}
	if strings.Contains(lower, "ioa.") && strings.Contains(lower, ".toml") || expectedFileName(name) == crossInvariantsFile {
		return true
	}
	start, _ := readUpTo(c.dir.FS, name, maxScanBytes) // an unreadable file is not taken for a spec
	return automatonHeader.Match(start)
}

// expectedFileName returns the name under which a misnamed file would be read.
func expectedFileName(name string) string {
	stem, _, _ := strings.Cut(name, ".")
	if _, editDistance := findNearest(normalizeTypeName(stem), slices.Values([]string{"crossinvariants"}), 1); editDistance <= 1 {
		return crossInvariantsFile
	}
	return strings.TrimSuffix(strings.TrimSuffix(stem, "-ioa"), "_ioa") + specSuffix
}

func (c *directoryListing) path(name string) string { return filepath.Join(c.dir.Path, name) }

func (c *directoryListing) noSpecs() error {
	message := fmt.Sprintf("no *%s file in %s", specSuffix, cmp.Or(c.dir.Path, "the specs directory"))
	switch {
	case len(c.nested) > 0:
		message += fmt.Sprintf(": subdirectories are not read, but there are specs in %s", c.path(path.Dir(c.nested[0])))
	case len(c.misnamed) > 0:
		message += fmt.Sprintf(": if %s is a spec, give it a name that ends in %s", c.misnamed[0], specSuffix)
	}
	return errors.New(message)
}

func (c *directoryListing) notChecked() []string {
	var notes []string
	if slices.Contains(c.files, crossInvariantsFile) {
		notes = append(notes, c.path(crossInvariantsFile))
	}
	if len(c.policies) > 0 {
		notes = append(notes, plural(len(c.policies), "policy file", "policy files")+" under "+c.path("."))
	}
	if len(c.nested) > 0 {
		notes = append(notes, plural(len(c.nested), "spec", "specs")+" in subdirectories of "+c.path("."))
	}
	for _, name := range c.copies {
		notes = append(notes, c.path(name)+", which is not read because of its name")
	}
	return notes
}
