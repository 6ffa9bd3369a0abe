package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/amdgpu/amdgpu/internal/source"
)

// maxInput is the size of the largest input in bytes. All of it is held in memory.
const maxInput = 256 << 20

// readInput returns the input's text, and its name for messages.
func readInput(path string, stdin io.Reader, limit int64) (name, text string, err error) {
	var all strings.Builder
	name, r := "<stdin>", stdin
	if path != "-" {
		f, err := os.Open(path)
		if err != nil {
			return "", "", err
		}
		defer f.Close() //nolint:errcheck // nothing was written
		if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
			all.Grow(int(min(info.Size(), limit+1)))
		}
		name, r = path, f
	}
	switch size, err := io.Copy(&all, io.LimitReader(r, limit+1)); {
	case err != nil:
		return "", "", err
	case size > limit:
		return "", "", fmt.Errorf("%s is larger than the limit of %d MiB", name, limit>>20)
	}
	text = source.TrimBOM(all.String())
	if i := strings.IndexByte(text, 0); i >= 0 {
		line, column := source.Position(text, i)
		return "", "", fmt.Errorf("%s:%d:%d: a zero byte: the input must be UTF-8 text, not UTF-16 or a binary file", name, line, column)
	}
	return name, text, nil
}

// writeOutput lets write fill the output. A regular file changes only if write succeeds, and then all at once.
func writeOutput(path string, stdout io.Writer, write func(io.Writer) error) error {
	if path == "-" {
		return write(stdout)
	}
	old, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return replaceFile(path, nil, write)
	case err != nil:
		return err
	case old.Mode().IsRegular():
		// A link must stay a link.
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
		return replaceFile(path, old, write)
	}
	// A device or a pipe must not be replaced.
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(write(f), f.Close())
}

// replaceFile writes a file beside path and renames it. old, which may be nil, gives its permissions.
func replaceFile(path string, old fs.FileInfo, write func(io.Writer) error) error {
	// Unlike os.CreateTemp, this leaves a new file's permissions to the umask.
	temporary := filepath.Join(filepath.Dir(path), ".amdgpu-mc-"+rand.Text())
	f, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	if old != nil {
		err = f.Chmod(old.Mode().Perm())
	}
	if err == nil {
		err = write(f)
	}
	if err = errors.Join(err, f.Close()); err == nil {
		err = os.Rename(temporary, path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(temporary))
	}
	return nil
}
