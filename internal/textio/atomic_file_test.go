//go:build unix

package textio_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/temper/temper/internal/textio"
)

func writing(text string, then error) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return errors.Join(err, then)
	}
}

func TestReplacesWholeOrNotAtAll(t *testing.T) {
	dir := t.TempDir()
	file, link := filepath.Join(dir, "file"), filepath.Join(dir, "link")
	if err := errors.Join(os.WriteFile(file, []byte("old"), 0o600), os.Symlink(file, link)); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		err  error
		want string
	}{{io.ErrUnexpectedEOF, "old"}, {nil, "new"}} {
		if err := textio.WriteFile(link, writing("new", c.err)); !errors.Is(err, c.err) {
			t.Errorf("got %v, want %v", err, c.err)
		}
		if got, _ := os.ReadFile(file); string(got) != c.want {
			t.Errorf("the file holds %q, want %q", got, c.want)
		}
	}
	if info, err := os.Stat(file); err != nil || info.Mode() != 0o600 {
		t.Errorf("the mode changed: %v, %v", info, err)
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 2 {
		t.Errorf("files left over: %v", entries)
	}
}

func TestWritesIntoAPipe(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	reader, err := os.OpenFile(pipe, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	if err := textio.WriteFile(pipe, writing("new", nil)); err != nil {
		t.Fatal(err)
	}
	if got, err := io.ReadAll(reader); string(got) != "new" {
		t.Errorf("the pipe gave %q, %v", got, err)
	}
}
