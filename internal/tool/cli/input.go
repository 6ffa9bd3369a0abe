package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/amdgpu/amdgpu/internal/text/source"
)

// Input is an open file, or stdin.
type Input struct {
	// Name is for messages.
	Name string
	io.Reader
	// File is the bytes of a regular file. It is nil for a stream, which can be read only once.
	File *io.SectionReader

	opened *os.File
}

// Open opens a file, or stdin if path is "-".
func Open(path string, stdin io.Reader) (in Input, err error) {
	in = Input{Name: "<stdin>", Reader: stdin}
	if path != "-" {
		if in.opened, err = os.Open(path); err != nil {
			return in, err
		}
		in.Name, in.Reader = path, in.opened
	}
	if f, ok := in.Reader.(*os.File); ok {
		info, statErr := f.Stat()
		at, seekErr := f.Seek(0, io.SeekCurrent) // another program may have read some of stdin
		if statErr == nil && seekErr == nil && info.Mode().IsRegular() {
			in.File = io.NewSectionReader(f, at, max(info.Size()-at, 0))
		}
	}
	return in, nil
}

// Close closes the file, but not stdin.
func (in Input) Close() {
	if in.opened != nil {
		_ = in.opened.Close() // nothing was written
	}
}

func (in Input) tooLarge(limit int64) error {
	return fmt.Errorf("%s is larger than the limit of %d MiB", in.Name, limit>>20)
}

// Spool reads the input into memory, which grows without copying. It refuses more than limit bytes.
func (in Input) Spool(limit int64) (*io.SectionReader, error) {
	var all chunks
	for size := int64(0); size <= limit; {
		chunk := make([]byte, min(max(size, firstChunk), limit+1-size))
		n, err := io.ReadFull(in, chunk)
		all, size = append(all, chunk[:n]), size+int64(n)
		if ended := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF); ended && size <= limit {
			return io.NewSectionReader(all, 0, size), nil
		} else if err != nil && !ended {
			return nil, err
		}
	}
	return nil, in.tooLarge(limit)
}

// firstChunk is the size of the first piece of a spool. The others double, so that the collector seldom runs.
const firstChunk = 32 << 10

// chunks is bytes in pieces.
type chunks [][]byte

func (c chunks) ReadAt(p []byte, offset int64) (n int, err error) {
	for _, chunk := range c {
		skipped := min(offset, int64(len(chunk)))
		n, offset = n+copy(p[n:], chunk[skipped:]), offset-skipped
	}
	if n < len(p) {
		err = io.EOF
	}
	return n, err
}

// Read returns the bytes of a file, or of stdin if path is "-", and their name for messages.
// It refuses more than limit bytes.
func Read(path string, stdin io.Reader, limit int64) (name, content string, err error) {
	return read(path, stdin, limit, Input.Spool)
}

func read(path string, stdin io.Reader, limit int64, spool func(Input, int64) (*io.SectionReader, error)) (name, content string, err error) {
	in, err := Open(path, stdin)
	if err != nil {
		return "", "", err
	}
	defer in.Close()
	r := in.File
	if r == nil || r.Size() == 0 { // the files of /proc have contents and no size
		if r, err = spool(in, limit); err != nil {
			return "", "", err
		}
	}
	if r.Size() > limit {
		return "", "", in.tooLarge(limit)
	}
	var all strings.Builder
	all.Grow(int(r.Size()))
	if _, err := io.Copy(&all, r); err != nil {
		return "", "", err
	}
	return in.Name, all.String(), nil
}

// ReadText is [Read] for UTF-8 text. It drops a byte order mark, and refuses UTF-16 and binary files.
func ReadText(path string, stdin io.Reader, limit int64) (name, text string, err error) {
	if name, text, err = Read(path, stdin, limit); err != nil {
		return "", "", err
	}
	text, err = Text(name, text)
	return name, text, err
}

// Text is the second half of [ReadText], for what has been read.
func Text(name, content string) (string, error) {
	text := source.TrimBOM(content)
	if i := strings.IndexByte(text, 0); i >= 0 {
		line, column := source.Position(text, i)
		return "", fmt.Errorf("%s:%d:%d: %w", name, line, column, source.ErrNotText)
	}
	return text, nil
}
