package cli

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/amdgpu/amdgpu/internal/source"
)

// Read returns the bytes of a file, or of stdin if path is "-", and their name for messages.
// It refuses more than limit bytes.
func Read(path string, stdin io.Reader, limit int64) (name, content string, err error) {
	var all strings.Builder
	name, r := "<stdin>", stdin
	tooLarge := func() error { return fmt.Errorf("%s is larger than the limit of %d MiB", name, limit>>20) }
	if path != "-" {
		f, err := os.Open(path)
		if err != nil {
			return "", "", err
		}
		defer f.Close() //nolint:errcheck // nothing was written
		name, r = path, f
	}
	if f, ok := r.(*os.File); ok {
		if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
			if info.Size() > limit {
				return "", "", tooLarge()
			}
			all.Grow(int(info.Size()))
		}
	}
	switch size, err := io.Copy(&all, io.LimitReader(r, limit+1)); {
	case err != nil:
		return "", "", err
	case size > limit:
		return "", "", tooLarge()
	}
	return name, all.String(), nil
}

// ReadText is [Read] for UTF-8 text. It drops a byte order mark, and refuses UTF-16 and binary files.
func ReadText(path string, stdin io.Reader, limit int64) (name, text string, err error) {
	if name, text, err = Read(path, stdin, limit); err != nil {
		return "", "", err
	}
	text = source.TrimBOM(text)
	if i := strings.IndexByte(text, 0); i >= 0 {
		line, column := source.Position(text, i)
		return "", "", fmt.Errorf("%s:%d:%d: %w", name, line, column, source.ErrNotText)
	}
	return name, text, nil
}
