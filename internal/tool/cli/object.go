package cli

import (
	"bufio"
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/amdgpu/amdgpu/kernelcode/object"
)

// SpoolObjects is [Input.Spool] for a file of code objects. It reads no further than the first bytes if those show that
// the format is unknown, or that an ELF file is too large.
func (in Input) SpoolObjects(limit int64) (*io.SectionReader, error) {
	var header elf.Header64
	buffered := bufio.NewReader(in.Reader)
	start, err := buffered.Peek(binary.Size(header))
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	for _, err := range object.Entries(bytes.NewReader(start), int64(len(start))) {
		if errors.Is(err, object.ErrFormat) {
			return nil, fmt.Errorf("%s: %w", in.Name, err)
		}
	}
	_, err = binary.Decode(start, binary.LittleEndian, &header)
	if err == nil && bytes.HasPrefix(start, []byte(elf.ELFMAG+"\x02\x01")) && header.Shoff > uint64(limit) {
		return nil, fmt.Errorf("%w, as its header says", in.tooLarge(limit))
	}
	in.Reader = buffered
	return in.Spool(limit)
}

// ReadObjects is [Read] for a file of code objects.
func ReadObjects(path string, stdin io.Reader, limit int64) (name, content string, err error) {
	return read(path, stdin, limit, Input.SpoolObjects)
}
