package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/temper/temper/finding"
	"github.com/temper/temper/internal/textio"
)

const (
	certificateExtension = ".smt2"
	// certificateMarker is the first line of each file, by which a later run recognizes it.
	certificateMarker = "; Written by temper verify --certificate.\n"
	// maxNamePartLength keeps a file name of three parts within the 255 bytes that file systems allow.
	maxNamePartLength = 64
)

var unsafeNameCharacters = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

type certificate struct {
	check  finding.Check
	script []byte
}

// certificateSet collects the certificates of a run, so that their file names do not depend on the order of arrival.
type certificateSet struct {
	mutex        sync.Mutex
	certificates []certificate
}

// add is a search.Options.Certificate.
func (s *certificateSet) add(check finding.Check, script []byte) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.certificates = append(s.certificates, certificate{check, script})
	return nil
}

// writeFiles replaces the certificates in dir, which must exist.
func (s *certificateSet) writeFiles(dir string) error {
	if err := removeCertificates(dir); err != nil {
		return err
	}
	slices.SortStableFunc(s.certificates, func(a, b certificate) int {
		return cmp.Or(cmp.Compare(a.check.Entity, b.check.Entity), cmp.Compare(a.check.Line, b.check.Line), cmp.Compare(a.check.Column, b.check.Column))
	})
	useCounts := map[string]int{} // by lower-case name, for file systems that ignore case
	for _, c := range s.certificates {
		name := formatCertificateName(&c.check)
		key := strings.ToLower(name)
		if useCounts[key]++; useCounts[key] > 1 {
			name += fmt.Sprint(".", useCounts[key])
		}
		err := textio.WriteFile(filepath.Join(dir, name+certificateExtension), func(w io.Writer) error {
			_, err := fmt.Fprintf(w, "%s%s", certificateMarker, c.script)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// formatCertificateName returns "kind.Entity.Name" in portable characters. The kind is first, so that no name from a
// spec can make it an option of a solver or a device name of Windows.
func formatCertificateName(check *finding.Check) string {
	parts := []string{check.Kind, check.Entity, check.Name}
	for i, part := range parts {
		part = cmp.Or(unsafeNameCharacters.ReplaceAllString(part, "_"), "_")
		parts[i] = part[:min(len(part), maxNamePartLength)]
	}
	return strings.Join(parts, ".")
}

// removeCertificates removes the files that an earlier run wrote to dir, since their checks may no longer hold.
func removeCertificates(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if !entry.Type().IsRegular() || filepath.Ext(entry.Name()) != certificateExtension {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		text, err := os.ReadFile(path)
		if err == nil && bytes.HasPrefix(text, []byte(certificateMarker)) {
			err = os.Remove(path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
