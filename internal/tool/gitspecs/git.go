package gitspecs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// location is the position of a directory in a git work tree.
type location struct {
	root      string // of the work tree
	path      string // with symlinks resolved, and case and Unicode normalization as git stores them
	submodule bool
}

func locateDirectory(ctx context.Context, dir string) (location, error) {
	out, err := runGit(ctx, dir, "", "rev-parse", "--show-toplevel", "--show-prefix", "--show-superproject-working-tree")
	if err != nil {
		return location{}, err
	}
	root, rest, _ := strings.Cut(string(out), "\n")
	prefix, superproject, _ := strings.Cut(rest, "\n")
	return location{filepath.Clean(root), filepath.Join(root, prefix), superproject != ""}, nil
}

// resolveRevision returns the id of a revision. A suffix such as "^{tree}" cannot be appended to a ":/text" revision.
func resolveRevision(ctx context.Context, repository, revision string) (string, error) {
	id, err := runGit(ctx, repository, "", "rev-parse", "--verify", "--quiet", "--end-of-options", revision)
	if err == nil { // a whole id passes --verify even if there is no such object
		id = bytes.TrimSpace(id)
		_, err = runGit(ctx, repository, "", "rev-parse", "--verify", "--quiet", string(id)+"^{tree}")
	}
	if err != nil && ctx.Err() == nil {
		return "", errors.New("git does not know that revision; in a shallow clone, as CI makes, fetch it first")
	}
	return string(id), err
}

// readBlobs returns the contents of nodes by object id, with one git process for each repository.
func readBlobs(ctx context.Context, nodes []node) (map[string][]byte, error) {
	ids, data := map[string][]string{}, map[string][]byte{}
	for _, n := range nodes {
		ids[n.repository] = append(ids[n.repository], n.id)
	}
	for repository, blobIDs := range ids {
		out, err := runGit(ctx, repository, strings.Join(blobIDs, "\n")+"\n", "cat-file", "--buffer", "--batch=%(objectsize)")
		if err != nil {
			return nil, err
		}
		for _, id := range blobIDs {
			header, rest, _ := bytes.Cut(out, []byte("\n"))
			size, err := strconv.Atoi(string(header))
			if err != nil || size >= len(rest) {
				return nil, fmt.Errorf("git cat-file: %s", header)
			}
			data[id], out = rest[:size], rest[size+1:]
		}
	}
	return data, nil
}

func runGit(ctx context.Context, dir, input string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Stdin = dir, strings.NewReader(input)
	// Git sets these variables for hooks. With them, it would treat dir as the root of the work tree.
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(setting string) bool {
		return strings.HasPrefix(setting, "GIT_DIR=") || strings.HasPrefix(setting, "GIT_WORK_TREE=")
	})
	out, err := cmd.Output()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		return nil, fmt.Errorf("git %s: %s", args[0], bytes.TrimSpace(exit.Stderr))
	}
	return out, err
}
