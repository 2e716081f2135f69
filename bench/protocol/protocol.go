package protocol

import (
	"embed"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"testing/fstest"
)

//go:embed kv ticket mesi
var sources embed.FS

// Protocol is one subdirectory of this package.
type Protocol struct {
	Name         string
	BugInvariant string // an invariant that the seeded bug violates
	bug          replacement
}

// replacement changes text that occurs exactly once in file.
type replacement struct{ file, old, new string }

// All lists the protocols.
var All = []Protocol{
	// A message can be delivered twice.
	{"kv", "AtMostOneOwner", replacement{"transfer.ioa.toml", `from = ["InFlight"]`, `from = ["InFlight", "Delivered"]`}},
	// A waiting thread can exit, which advances now_serving.
	{"ticket", "MutualExclusion", replacement{"thread.ioa.toml", `from = ["Critical"]`, `from = ["Waiting", "Critical"]`}},
	// An upgrade does not wait for the other sharers.
	{"mesi", "NoReaderBesideAWriter", replacement{"cache.ioa.toml", "sharers == 1", "sharers >= 1"}},
}

// Specs returns the spec directory, with or without the seeded bug.
func (p Protocol) Specs(withBug bool) (fstest.MapFS, error) {
	paths, err := fs.Glob(sources, p.Name+"/*.ioa.toml")
	if err != nil {
		return nil, err
	}
	files := fstest.MapFS{}
	for _, file := range paths {
		var edits []replacement
		if withBug {
			edits = append(edits, p.bug)
		}
		text, err := p.readFile(path.Base(file), edits)
		if err != nil {
			return nil, err
		}
		files[path.Base(file)] = &fstest.MapFile{Data: []byte(text), Mode: 0o644}
	}
	return files, nil
}

// Murphi returns the Murphi model for nodeCount nodes, with or without the seeded bug.
func (p Protocol) Murphi(nodeCount int, withBug bool) (string, error) {
	const file = "model.m"
	return p.readFile(file, []replacement{
		{file, "NODES: 3;", fmt.Sprintf("NODES: %d;", nodeCount)},
		{file, "BUG: false;", fmt.Sprintf("BUG: %t;", withBug)},
	})
}

// readFile returns the text of file, after those of edits that name it.
func (p Protocol) readFile(file string, edits []replacement) (string, error) {
	data, err := sources.ReadFile(path.Join(p.Name, file))
	if err != nil {
		return "", err
	}
	text := string(data)
	for _, edit := range edits {
		if edit.file != file {
			continue
		}
		if count := strings.Count(text, edit.old); count != 1 {
			return "", fmt.Errorf("%s/%s contains %q %d times, expected once", p.Name, file, edit.old, count)
		}
		text = strings.Replace(text, edit.old, edit.new, 1)
	}
	return text, nil
}
