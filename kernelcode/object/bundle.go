package object

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
)

const (
	bundleMagic     = "__CLANG_OFFLOAD_BUNDLE__"
	compressedMagic = "CCOB"
	// maxBundleEntries and maxIDLength bound the header of a bundle.
	maxBundleEntries = 4096
	maxIDLength      = 1024
)

func isBundle(start []byte) bool {
	return bytes.HasPrefix(start, []byte(bundleMagic)) || bytes.HasPrefix(start, []byte(compressedMagic))
}

// walkBundles goes through a part of the file that has a bundle for each source file, with zeros between them.
func (w *walker) walkBundles(at, end uint64) error {
	in := bufio.NewReader(nil)
	for ; !w.stopped; w.bundles++ {
		in.Reset(io.NewSectionReader(w.file, int64(at), int64(end-at)))
		zeros, err := skipZeros(in)
		if at += zeros; errors.Is(err, io.EOF) {
			break
		}
		var size uint64
		if err == nil {
			size, err = w.walkBundle(in, at, end)
		}
		if err != nil {
			return fmt.Errorf("the bundle at %#x: %w", at, err)
		}
		at += size
	}
	return nil
}

func skipZeros(in *bufio.Reader) (n uint64, err error) {
	for ; ; n++ {
		c, err := in.ReadByte()
		if err != nil {
			return n, err
		}
		if c != 0 {
			return n, in.UnreadByte()
		}
	}
}

// walkBundle yields the entries of the bundle that in is at, and returns its size.
func (w *walker) walkBundle(in *bufio.Reader, at, end uint64) (size uint64, err error) {
	var entries []Entry
	if start, _ := in.Peek(len(compressedMagic)); string(start) == compressedMagic { // reading on repeats an error
		entries, size, err = w.readCompressed(in, at, end)
	} else {
		entries, size, err = readBundleHeader(in, end-at)
		for i := range entries {
			entries[i].Offset, entries[i].read = entries[i].Offset+int64(at), plainReader(w.file)
		}
	}
	for _, e := range entries {
		w.emitNamed(e)
	}
	return size, err
}

// readFull fills b from a bundle.
func readFull(in io.Reader, b []byte) error {
	_, err := io.ReadFull(in, b)
	return earlyEnd(err)
}

func earlyEnd(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return corruptf("it ends too early")
	}
	return err
}

// readBundleHeader returns the entries of a plain bundle of at most limit bytes, in the order of their bytes, and its size.
func readBundleHeader(in io.Reader, limit uint64) (entries []Entry, size uint64, err error) {
	var header [len(bundleMagic) + 8]byte
	if err := readFull(in, header[:]); err != nil {
		return nil, 0, err
	}
	if string(header[:len(bundleMagic)]) != bundleMagic {
		return nil, 0, corruptf("it does not start with %s", bundleMagic)
	}
	count := le.Uint64(header[len(bundleMagic):])
	if count > maxBundleEntries {
		return nil, 0, fmt.Errorf("%w: it claims %d entries; the limit is %d", ErrLimit, count, maxBundleEntries)
	}
	size = uint64(len(header))
	for range count {
		e, headerSize, err := readBundleEntry(in, limit)
		if err != nil {
			return nil, 0, err
		}
		if size += headerSize; e.Size > 0 {
			entries = append(entries, e)
		}
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return cmp.Compare(a.Offset, b.Offset) })
	for _, e := range entries {
		if uint64(e.Offset) < size {
			return nil, 0, corruptf("the entry %q overlaps what is before it", e.ID)
		}
		size = uint64(e.Offset + e.Size)
	}
	return entries, size, nil
}

func readBundleEntry(in io.Reader, limit uint64) (e Entry, headerSize uint64, err error) {
	var fields [24]byte
	if err := readFull(in, fields[:]); err != nil {
		return e, 0, err
	}
	offset, size, idLength := le.Uint64(fields[:]), le.Uint64(fields[8:]), le.Uint64(fields[16:])
	if idLength > maxIDLength {
		return e, 0, fmt.Errorf("%w: an entry claims a name of %d bytes; the limit is %d", ErrLimit, idLength, maxIDLength)
	}
	id := make([]byte, idLength)
	if err := readFull(in, id); err != nil {
		return e, 0, err
	}
	if size > 0 && !within(offset, size, limit) {
		return e, 0, checkRange(offset, size, limit, fmt.Sprintf("the entry %q", id))
	}
	return Entry{ID: string(id), Offset: int64(offset), Size: int64(size)}, uint64(len(fields)) + idLength, nil
}
