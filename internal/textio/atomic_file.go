package textio

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// WriteFile atomically replaces path with what content writes, or on an error leaves it unchanged. An existing file keeps
// its permissions, and a symlink to it stays a symlink. A device or a pipe, such as /dev/stdout, is written in place.
func WriteFile(path string, content func(io.Writer) error) error {
	var data bytes.Buffer
	if err := content(&data); err != nil {
		return err
	}
	return WriteFileBytes(path, data.Bytes())
}

// WriteFileBytes is [WriteFile] for content that is already in memory.
func WriteFileBytes(path string, data []byte) error {
	var err error
	if existing, statErr := os.Stat(path); statErr != nil {
		err = replaceFile(path, data, nil)
	} else if existing.Mode().IsRegular() {
		resolved, _ := filepath.EvalSymlinks(path) // empty on an error
		err = replaceFile(cmp.Or(resolved, path), data, existing)
	} else {
		err = os.WriteFile(path, data, 0o666)
	}
	if err == nil {
		return nil
	}
	// These two name the temporary file.
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	} else if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		err = linkErr.Err
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}

// replaceFile writes a temporary file beside path and renames it to path. It closes the file first, as Windows requires.
// existing is nil for a new file, whose permissions then follow the umask.
func replaceFile(path string, data []byte, existing fs.FileInfo) (err error) {
	directory, _ := filepath.Split(path) // not cleaned, since ".." may follow a symlink
	permissions := fs.FileMode(0o666)
	if existing != nil {
		permissions = existing.Mode().Perm()
	}
	file, err := os.OpenFile(directory+".temper-"+rand.Text(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, permissions)
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			_ = os.Remove(file.Name())
		}
	}()
	if _, err = file.Write(data); err == nil && existing != nil {
		err = file.Chmod(permissions) // the umask may have cleared bits
	}
	if err = cmp.Or(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
