package object

import (
	"fmt"
	"io"
	"strconv"
	"strings"
)

const archiveMagic = "!<arch>\n"

// walkArchive goes through the ELF files of a static library.
func (w *walker) walkArchive() error {
	const headerSize = 60
	size := uint64(w.file.Size())
	for at := uint64(len(archiveMagic)); at < size && !w.stopped; {
		header, err := readAt(w.file, at, headerSize, "a member's header")
		if err != nil {
			return err
		}
		length, err := strconv.ParseUint(strings.TrimRight(string(header[48:58]), " "), 10, 64)
		if err != nil || !within(at+headerSize, length, size) {
			return corruptf("the archive's member at %#x claims %q bytes, and %d are left", at, header[48:58], size-at-headerSize)
		}
		if err := w.walkMember(at+headerSize, length); err != nil {
			return fmt.Errorf("the archive's member at %#x: %w", at, err)
		}
		at = alignUp(at+headerSize+length, 2)
	}
	return nil
}

func (w *walker) walkMember(at, size uint64) error {
	start, err := readAt(w.file, at, min(size, machineEnd), "the header")
	switch {
	case isCodeObject(start):
		w.emit(Entry{Bundle: w.bundles, Offset: int64(at), Size: int64(size), read: plainReader(w.file)})
		w.bundles++
	case isELF(start):
		return w.walkELF(at, io.NewSectionReader(w.file, int64(at), int64(size)))
	}
	return err
}
