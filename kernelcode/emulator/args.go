package emulator

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/amdgpu/amdgpu/kernelcode/object"
)

// An Arg is an argument of a kernel: a [*Buffer], or what [Value], [Bytes] or [LDS] returns.
type Arg interface {
	// pack returns the argument's bytes and their alignment.
	pack(d *dispatch) (data []byte, align int, err error)
}

func (b *Buffer) pack(d *dispatch) ([]byte, int, error) {
	switch {
	case b == nil:
		return make([]byte, 8), 8, nil
	case b.device != d.program.device:
		return nil, 0, errors.New("is a buffer of another device")
	}
	return binary.LittleEndian.AppendUint64(nil, b.Address()), 8, nil
}

type bytesArg struct {
	data  []byte
	align int
}

func (a bytesArg) pack(*dispatch) ([]byte, int, error) {
	if a.align < 1 || a.align > pageSize || a.align&(a.align-1) != 0 {
		return nil, 0, fmt.Errorf("has the alignment %d, which is no power of two up to %d", a.align, pageSize)
	}
	return a.data, a.align, nil
}

// Value passes a number, aligned to its size.
func Value[T Number](v T) Arg {
	data, _ := binary.Append(nil, binary.LittleEndian, v) // the size is fixed
	return bytesArg{data, len(data)}
}

// Bytes passes a struct or a vector by its bytes.
func Bytes(data []byte, align int) Arg { return bytesArg{slices.Clone(data), align} }

type ldsArg int

// LDS adds size bytes to each work-group's LDS and passes their address, as for OpenCL's __local pointers.
func LDS(size int) Arg { return ldsArg(size) }

func (a ldsArg) pack(d *dispatch) ([]byte, int, error) {
	const align = 16
	address := alignUp(d.ldsSize, align)
	if err := d.growLDS(address-d.ldsSize, int(a)); err != nil {
		return nil, 0, fmt.Errorf("does not fit: %w", err)
	}
	return binary.LittleEndian.AppendUint32(nil, uint32(address)), 4, nil
}

type placedArg struct {
	offset, align int
	data          []byte
}

func isHidden(a object.Arg) bool { return strings.HasPrefix(a.ValueKind, "hidden_") }

// placeArgs puts each argument at the next offset that suits its alignment, and returns where the last one ends.
func (d *dispatch) placeArgs() (placed []placedArg, end int, err error) {
	for i, arg := range d.Args {
		if arg == nil {
			return nil, 0, fmt.Errorf("argument %d is nil", i)
		}
		data, align, err := arg.pack(d)
		if err != nil {
			return nil, 0, fmt.Errorf("argument %d %w", i, err)
		}
		placed = append(placed, placedArg{alignUp(end, align), align, data})
		if end = placed[i].offset + len(data); end > maxArgsSize {
			return nil, 0, overLimit("the arguments take more than the limit of %d bytes", maxArgsSize)
		}
	}
	return placed, end, nil
}

// matchArgs compares the arguments with those of the metadata. If they agree one by one, they move to its offsets.
// Else they are taken for the parts of a struct, or for wider types, and must only fill the same bytes.
func matchArgs(placed []placedArg, end int, declared []object.Arg) error {
	declared = slices.DeleteFunc(slices.Clone(declared), isHidden)
	if slices.EqualFunc(placed, declared, func(p placedArg, a object.Arg) bool { return len(p.data) == a.Size }) {
		for i, a := range declared {
			placed[i].offset = a.Offset
		}
		return nil
	}
	want, padded := 0, end
	for _, a := range declared {
		if want = max(want, a.Offset+a.Size); a.ValueKind == "by_value" && a.Size > 8 && a.Offset < end && end < a.Offset+a.Size {
			padded = structEnd(placed, a.Offset, end)
		}
	}
	if end < want && padded != want || end > alignUp(want, 4) {
		return fmt.Errorf("the kernel takes %d arguments in %d bytes, and got %d in %d bytes", len(declared), want, len(placed), end)
	}
	sizes := map[int]int{}
	for _, p := range placed {
		sizes[p.offset] = len(p.data)
	}
	for i, a := range declared {
		if size := sizes[a.Offset]; a.ValueKind == "global_buffer" && size != 0 && size < a.Size {
			return fmt.Errorf("the kernel's argument %d is a pointer of %d bytes, and got %d bytes", i, a.Size, size)
		} else if len(placed) == len(declared) && len(placed[i].data) < a.Size {
			return fmt.Errorf("the kernel's argument %d has %d bytes, and got %d", i, a.Size, len(placed[i].data))
		}
	}
	return nil
}

// structEnd returns where a struct ends, with its padding, whose members are the arguments from start to end.
func structEnd(placed []placedArg, start, end int) int {
	align := 1
	for _, p := range placed {
		if p.offset >= start {
			align = max(align, p.align)
		}
	}
	return alignUp(end, align)
}

// packArgs returns the kernarg segment.
func (d *dispatch) packArgs() (*region, error) {
	placed, end, err := d.placeArgs()
	if err != nil {
		return nil, err
	}
	size := uint64(d.kernel.Descriptor.KernargSize)
	var declared []object.Arg
	if m := d.kernel.Metadata; m != nil {
		declared, size = m.Args, max(size, uint64(m.KernargSegmentSize))
	}
	for _, a := range declared {
		size = max(size, uint64(a.Offset), uint64(a.Size), uint64(a.Offset+a.Size))
	}
	switch {
	case size > maxArgsSize:
		err = overLimit("the kernel's arguments take %d bytes; the limit is %d", size, maxArgsSize)
	case len(declared) > 0:
		err = matchArgs(placed, end, declared)
	case size != 0 && end > alignUp(int(size), 4):
		err = fmt.Errorf("the kernel takes %d bytes of arguments, and got %d", size, end)
	}
	if err != nil {
		return nil, err
	}
	// Compilers widen and merge loads of the arguments. What follows them can be read, and could be anything.
	padded := alignUp(max(int(size), end), 64)
	r := &region{address: kernargAddress, data: make([]byte, padded), undefined: make([]byte, padded), name: "kernarg segment", readOnly: true}
	if len(declared) > 0 {
		end = int(size)
	}
	fill(r.undefined[end:], 0xff)
	for _, a := range declared {
		copy(r.data[a.Offset:][:a.Size], binary.LittleEndian.AppendUint64(nil, d.hiddenArg(a.ValueKind)))
	}
	for _, p := range placed {
		copy(r.data[p.offset:], p.data)
		end = p.offset + len(p.data)
	}
	for _, a := range declared {
		if a.Offset < end && end < a.Offset+a.Size { // what was taken for a struct's padding may be a member
			fill(r.undefined[end:a.Offset+a.Size], 0xff)
		}
	}
	return r, nil
}

// hiddenArg returns what a runtime passes for a kind of argument. Global offsets and the buffers of services are 0.
func (d *dispatch) hiddenArg(kind string) uint64 {
	for axis, suffix := range [...]string{"_x", "_y", "_z"} {
		switch stem, ok := strings.CutSuffix(kind, suffix); {
		case !ok:
		case stem == "hidden_block_count":
			return uint64(d.Grid[axis] / d.Group[axis])
		case stem == "hidden_group_size":
			return uint64(d.Group[axis])
		case stem == "hidden_remainder":
			return uint64(d.Grid[axis] % d.Group[axis])
		}
	}
	switch kind {
	case "hidden_grid_dims":
		return uint64(d.dimensions)
	case "hidden_dynamic_lds_size":
		return uint64(d.DynamicLDS)
	case "hidden_private_base":
		return privateAperture >> 32
	case "hidden_shared_base":
		return sharedAperture >> 32
	case "hidden_queue_ptr":
		return queueAddress
	}
	return 0
}
