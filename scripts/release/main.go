// Release builds temper's archives for each platform, and their checksums. Run it from the top of the repository:
//
//	go run ./scripts/release v1.2.3
package main

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/temper/temper/internal/textio"
)

const (
	program   = "./cmd/temper"
	platforms = "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64,windows/arm64"
)

var (
	versionPattern = regexp.MustCompile(`^v\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?$`)
	licensePattern = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice)`)
)

func main() {
	log.SetFlags(0)
	dir := flag.String("o", "dist", "the `directory` to write to")
	targets := flag.String("platforms", platforms, "the `GOOS/GOARCH` pairs, with commas between them")
	flag.Parse()
	if flag.NArg() != 1 || !versionPattern.MatchString(flag.Arg(0)) {
		log.Fatal("usage: go run ./scripts/release [-o DIR] [-platforms LIST] v1.2.3")
	}
	if err := release(*dir, flag.Arg(0), strings.Split(*targets, ",")); err != nil {
		log.Fatal(err)
	}
}

func release(dir, version string, targets []string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	var sums bytes.Buffer
	for _, target := range targets {
		goos, goarch, _ := strings.Cut(target, "/")
		files, err := archiveContents(platform{goos, goarch}, version)
		if err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
		name, archive, err := packArchive(platform{goos, goarch}, version, files)
		if err != nil {
			return err
		}
		if err := writeFile(filepath.Join(dir, name), archive); err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(archive), name)
	}
	return writeFile(filepath.Join(dir, "SHA256SUMS"), sums.Bytes())
}

func writeFile(path string, data []byte) error {
	log.Println(path)
	return textio.WriteFile(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

type platform struct{ goos, goarch string }

func (p platform) runGo(args ...string) (string, error) {
	cmd := exec.Command("go", args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+p.goos, "GOARCH="+p.goarch), os.Stderr
	out, err := cmd.Output()
	return string(out), err
}

// archiveContents returns the files of a platform's archive.
func archiveContents(p platform, version string) ([]file, error) {
	binary, err := build(p, version)
	if err != nil {
		return nil, err
	}
	readme, errReadme := os.ReadFile("README.md")
	notices, errNotices := collectLicenses(p)
	name := "temper"
	if p.goos == "windows" {
		name += ".exe"
	}
	return []file{{name, 0o755, binary}, {"README.md", 0o644, readme}, {"LICENSES.txt", 0o644, notices}}, errors.Join(errReadme, errNotices)
}

func build(p platform, version string) ([]byte, error) {
	work, err := os.MkdirTemp("", "temper-release")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(work)
	path := filepath.Join(work, "temper")
	if _, err := p.runGo("build", "-trimpath", "-ldflags=-s -w -X main.release="+version, "-o", path, program); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// collectLicenses concatenates the licenses of Go and of each linked module, which require distribution with every
// copy.
func collectLicenses(p platform) ([]byte, error) {
	listed, err := p.runGo("list", "-deps", "-f", "{{with .Module}}{{.Path}} {{.Dir}}{{else}}Go {{.Root}}{{end}}", program)
	if err != nil {
		return nil, err
	}
	var all bytes.Buffer
	for _, line := range slices.Compact(slices.Sorted(strings.Lines(listed))) {
		module, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
		entries, err := os.ReadDir(dir)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if entry.IsDir() || !licensePattern.MatchString(entry.Name()) {
				continue
			}
			text, err := os.ReadFile(filepath.Join(dir, entry.Name()))
			if err != nil {
				return nil, err
			}
			fmt.Fprintf(&all, "== %s: %s ==\n\n%s\n", module, entry.Name(), text)
		}
	}
	return all.Bytes(), nil
}
