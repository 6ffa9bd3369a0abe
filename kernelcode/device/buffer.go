package device

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"unsafe"
)

// A Buffer is memory of a [Device]: a whole allocation, a slice of one, or a module's variable. As an argument of a
// launch it passes its address. It stays allocated until it is freed or the device is closed.
type Buffer struct {
	device       *Device
	memory       Memory
	offset, size int
	life         *lifetime // the allocation's, or the module's
	gone         closedError
	isWhole      bool
}

var errNilBuffer = errors.New("the buffer is nil")

// Alloc returns a new buffer of size bytes, all of them zero.
func (d *Device) Alloc(size int) (*Buffer, error) {
	if size < 0 {
		return nil, fmt.Errorf("%w: a buffer cannot have %d bytes", ErrRange, size)
	}
	if !d.life.use() {
		return nil, errDeviceClosed
	}
	defer d.life.done()
	memory, err := d.driver.Alloc(size)
	if err != nil {
		return nil, fmt.Errorf("allocating %d bytes: %w", size, err)
	}
	b := &Buffer{device: d, memory: memory, size: size, life: new(lifetime), gone: errFreed, isWhole: true}
	d.locked(func() { d.buffers[b] = struct{}{} })
	return b, nil
}

// Address returns the address that kernels know the buffer by, for a pointer in a struct or in another buffer.
func (b *Buffer) Address() uint64 { return b.memory.Address() + uint64(b.offset) }

// Size returns the buffer's size in bytes.
func (b *Buffer) Size() int { return b.size }

// Slice returns the size bytes of the buffer that start at offset. The result shares the memory of b, and is valid
// until that is freed.
func (b *Buffer) Slice(offset, size int) (*Buffer, error) {
	if b == nil {
		return nil, errNilBuffer
	}
	if offset < 0 || size < 0 || offset > b.size-size {
		return nil, fmt.Errorf("%w: %d bytes from offset %d, in a buffer of %d", ErrRange, size, offset, b.size)
	}
	part := *b
	part.offset, part.size, part.isWhole = b.offset+offset, size, false
	return &part, nil
}

// Free gives the buffer's memory back. A second call does nothing. A slice or a variable cannot be freed.
func (b *Buffer) Free() error {
	switch {
	case b == nil:
		return errNilBuffer
	case !b.isWhole:
		return errors.New("a slice or a variable cannot be freed (free the whole buffer, or unload the module)")
	}
	return b.life.end(func() error {
		d := b.device
		defer d.locked(func() { delete(d.buffers, b) })
		_ = d.settle(context.Background()) // each stream keeps its failure for its owner
		return b.memory.Free()
	})
}

// Number is the set of types that can be copied to and from a [Buffer]. Copy a half or a bfloat as a uint16.
type Number interface {
	~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// Upload returns a new buffer with a copy of values.
func Upload[T Number](d *Device, values []T) (*Buffer, error) {
	b, err := d.Alloc(len(bytesOf(values)))
	if err != nil || len(values) == 0 {
		return b, err
	}
	if !b.life.use() {
		return nil, errDeviceClosed
	}
	err = b.memory.Write(littleEndian(values), 0) // no stream can know the buffer yet
	if b.life.done(); err != nil {
		return nil, errors.Join(err, b.Free())
	}
	return b, nil
}

// Download returns a copy of all that a buffer holds.
func Download[T Number](b *Buffer) ([]T, error) {
	size := int(unsafe.Sizeof(T(0)))
	switch {
	case b == nil:
		return nil, errNilBuffer
	case b.size%size != 0:
		return nil, fmt.Errorf("%w: the buffer's %d bytes are not a whole number of %T", ErrRange, b.size, T(0))
	}
	values := make([]T, b.size/size)
	if err := Read(b, values); err != nil {
		return nil, err
	}
	return values, nil
}

// Write copies values to the start of a buffer.
func Write[T Number](b *Buffer, values []T) error { return b.copy(littleEndian(values), Memory.Write) }

// Read fills values from the start of a buffer.
func Read[T Number](b *Buffer, values []T) error {
	err := b.copy(bytesOf(values), Memory.Read)
	if err == nil && isBigEndian() {
		_, err = binary.Decode(bytesOf(values), binary.LittleEndian, values)
	}
	return err
}

func (b *Buffer) copy(data []byte, move func(Memory, []byte, int) error) error {
	if b == nil {
		return errNilBuffer
	}
	if !b.life.use() {
		return b.gone
	}
	defer b.life.done()
	if len(data) > b.size {
		return fmt.Errorf("%w: the values have %d bytes, and the buffer %d", ErrRange, len(data), b.size)
	}
	if err := b.device.settle(context.Background()); err != nil || len(data) == 0 {
		return err
	}
	return move(b.memory, data, b.offset)
}

func bytesOf[T Number](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(T(0))))
}

func isBigEndian() bool { return binary.NativeEndian.Uint16([]byte{0, 1}) == 1 }

func littleEndian[T Number](values []T) []byte {
	if !isBigEndian() {
		return bytesOf(values)
	}
	data, _ := binary.Append(nil, binary.LittleEndian, values) // the size is fixed
	return data
}
