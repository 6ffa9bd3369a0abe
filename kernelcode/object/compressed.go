package object

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"crypto/md5"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"strings"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// The limits on compressed bundles.
const (
	// maxInflation is how many times its size a bundle may inflate to. The bundles of a file share inflationSlack beyond that.
	maxInflation   = 1000
	inflationSlack = 64 << 20
	// clangWindow is the most history that clang has zstd keep, and maxWindow the most that it may need.
	clangWindow = 128 << 20
	maxWindow   = clangWindow + clangWindow/8
)

// wideFrame is one byte in a zstd frame whose window is maxWindow. The decoder moves its whole history each time its
// buffer is full, and makes that 1 MiB larger than the window, or else twice as large. It keeps the buffer
// for later frames, so that after this one a full window of clang's moves a sixteenth as often.
const wideFrame = "\x28\xb5\x2f\xfd\x00\x89" + "\x09\x00\x00\x00"

// The methods of compression.
const (
	methodZlib = iota
	methodZstd
)

// compressedBundle is the header and the place of a compressed bundle.
type compressedBundle struct {
	method       uint16
	inflatedSize uint64
	// hash is the start of the MD5 sum of the inflated bytes. Zero is none.
	hash uint64
	data *io.SectionReader
	// verified and damage say that the inflated bytes have been checked, and with what result.
	verified bool
	damage   error
}

// readCompressed returns the entries of the compressed bundle that in is at, and its size.
func (w *walker) readCompressed(in *bufio.Reader, at, end uint64) (entries []Entry, size uint64, err error) {
	b, headerSize, size, err := readCompressedHeader(in)
	if err != nil {
		return nil, 0, err
	}
	if size < headerSize || size > end-at {
		return nil, 0, corruptf("it claims %d bytes, and %d are left", size, end-at)
	}
	if excess := b.inflatedSize - min(b.inflatedSize, maxInflation*size); excess <= w.slack {
		w.slack -= excess
	} else {
		return nil, 0, fmt.Errorf("%w: its %d bytes would inflate to %d; the limit is %d times as many", ErrLimit, size, b.inflatedSize, maxInflation)
	}
	b.data = io.NewSectionReader(w.file, int64(at+headerSize), int64(size-headerSize))
	f := w.inflater
	if entries, err = f.readHeader(b); err != nil {
		return nil, 0, err
	}
	for i := range entries {
		entries[i].Compressed = true
		entries[i].read = func(offset, size int64) ([]byte, error) { return f.readEntry(b, offset, size) }
	}
	return entries, size, nil
}

func readCompressedHeader(in *bufio.Reader) (b *compressedBundle, headerSize, size uint64, err error) {
	var h [32]byte
	if err := readFull(in, h[:8]); err != nil {
		return nil, 0, 0, err
	}
	version := le.Uint16(h[4:])
	b = &compressedBundle{method: le.Uint16(h[6:])}
	if !isCompressedHeader(h[:]) {
		return nil, 0, 0, fmt.Errorf("%w: version %d of compressed bundles, with method %d (1 to 3 are known, with zlib and zstd)", ErrFormat, version, b.method)
	}
	headerSize = [...]uint64{1: 20, 2: 24, 3: 32}[version]
	if err := readFull(in, h[8:headerSize]); err != nil {
		return nil, 0, 0, err
	}
	b.hash = le.Uint64(h[headerSize-8:])
	switch version {
	case 1:
		size, err = distanceToNextBundle(in)
		size, b.inflatedSize = size+headerSize, uint64(le.Uint32(h[8:]))
	case 2:
		size, b.inflatedSize = uint64(le.Uint32(h[8:])), uint64(le.Uint32(h[12:]))
	default:
		size, b.inflatedSize = le.Uint64(h[8:]), le.Uint64(h[16:])
	}
	return b, headerSize, size, err
}

func isCompressedHeader(h []byte) bool {
	return len(h) >= 8 && string(h[:4]) == compressedMagic && le.Uint16(h[4:])-1 < 3 && le.Uint16(h[6:]) <= methodZstd
}

// distanceToNextBundle is for version 1, which does not state its size. A plain bundle is
// no sign of the end: the compressed bytes can hold that magic as it is.
func distanceToNextBundle(in *bufio.Reader) (n uint64, err error) {
	for {
		ahead, err := in.Peek(8)
		if errors.Is(err, io.EOF) {
			return n + uint64(len(ahead)), nil
		}
		if err != nil || isCompressedHeader(ahead) {
			return n, err
		}
		ahead, _ = in.Peek(in.Buffered())
		skip := 1 + bytes.IndexByte(ahead[1:], compressedMagic[0])
		if skip == 0 {
			skip = len(ahead)
		}
		skip, _ = in.Discard(skip) // they are in the buffer
		n += uint64(skip)
	}
}

// inflater reads the compressed bundles of one file as streams, so that it holds one window and never a whole bundle.
type inflater struct {
	mu   sync.Mutex
	zstd *zstd.Decoder
	// stream is at offset in bundle, unless bundle is nil.
	bundle *compressedBundle
	stream io.Reader
	offset int64
}

// Read reads from the current bundle.
func (f *inflater) Read(p []byte) (int, error) {
	n, err := f.stream.Read(p)
	f.offset += int64(n)
	if err != nil {
		f.bundle = nil
	}
	return n, inflationError(err)
}

func inflationError(err error) error {
	switch {
	case err == nil || errors.Is(err, io.EOF):
		return err
	case errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return fmt.Errorf("%w: it needs a window of more than %d bytes to inflate", ErrLimit, maxWindow)
	}
	return corruptf("it does not inflate: %v", err)
}

// seek moves to an offset in the inflated bytes of b.
func (f *inflater) seek(b *compressedBundle, offset int64) (err error) {
	if f.bundle != b || f.offset > offset {
		f.bundle = nil
		if err := f.restart(b); err != nil {
			return earlyEnd(inflationError(err))
		}
		f.bundle, f.offset = b, 0
	}
	_, err = io.CopyN(io.Discard, f, offset-f.offset)
	return earlyEnd(err)
}

func (f *inflater) restart(b *compressedBundle) (err error) {
	in := io.NewSectionReader(b.data, 0, b.data.Size())
	if b.method == methodZlib {
		f.stream, err = zlib.NewReader(in)
		return err
	}
	if f.zstd == nil { // without concurrency it starts no goroutine, and needs no Close
		f.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true),
			zstd.WithDecoderMaxWindow(maxWindow), zstd.WithDecoderMaxMemory(maxWindow))
		if err != nil {
			return err
		}
	}
	if b.inflatedSize > clangWindow {
		if err := f.zstd.Reset(strings.NewReader(wideFrame)); err != nil {
			return err
		}
		if _, err := io.Copy(io.Discard, f.zstd); err != nil {
			return err
		}
	}
	f.stream = f.zstd
	var start [6]byte
	if _, err := io.ReadFull(in, start[:]); err != nil {
		return err
	}
	narrowWindow(&start, b.inflatedSize)
	return f.zstd.Reset(io.MultiReader(bytes.NewReader(start[:]), in))
}

// narrowWindow changes the start of a zstd frame so that it asks for no more history than
// its size can fill: the decoder allocates all of the window at once.
func narrowWindow(start *[6]byte, size uint64) {
	const singleSegment, smallestLog, blockLog = 1 << 5, 10, 17
	if string(start[:4]) == wideFrame[:4] && start[4]&singleSegment == 0 && start[5] <= wideFrame[5] && size < clangWindow {
		start[5] = min(start[5], byte(max(bits.Len64(size), blockLog)-smallestLog)<<3)
	}
}

func (f *inflater) readHeader(b *compressedBundle) ([]Entry, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.seek(b, 0); err != nil {
		return nil, err
	}
	entries, _, err := readBundleHeader(f, b.inflatedSize)
	return entries, err
}

func (f *inflater) readEntry(b *compressedBundle, offset, size int64) ([]byte, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !b.verified {
		b.verified, b.damage = true, f.verify(b)
	}
	err := b.damage
	if err == nil {
		err = checkRange(uint64(offset), uint64(size), b.inflatedSize, "the entry")
	}
	if err == nil {
		err = f.seek(b, offset)
	}
	if err != nil {
		return nil, err
	}
	data := make([]byte, size)
	if err := readFull(f, data); err != nil {
		return nil, err
	}
	return data, nil
}

// verify inflates all of b once. Clang's zstd frames have no checksum, so damage
// could otherwise pass as other instructions; and no memory is taken for a size that lies.
func (f *inflater) verify(b *compressedBundle) error {
	if err := f.seek(b, 0); err != nil {
		return err
	}
	sum := md5.New()
	if _, err := io.CopyN(sum, f, int64(b.inflatedSize)); err != nil {
		return earlyEnd(err)
	}
	if b.hash != 0 && b.hash != le.Uint64(sum.Sum(nil)) {
		return corruptf("the compressed bundle does not match its hash")
	}
	return nil
}
