package object

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
)

// Metadata tells a runtime how to call the kernels of a code object. It has the keys of every
// version; those that a version lacks are not written for it. Up to 64 MiB of it are read, with 131,072 kernels.
type Metadata struct {
	// Version is that of the metadata. Zero is written as the one that the code object's version has.
	Version [2]int
	// Target is a [TargetID], in [V4] and later.
	Target string
	// Printf describes each call of printf: "ID:N:SIZE:…:FORMAT".
	Printf  []string
	Kernels []KernelMetadata
	Other
}

// Other is what a mapping has beside the values of its struct's fields, so that it is written back as it was read.
type Other struct {
	// Extra holds the keys that have no field. A value is nil, a bool, an int64, a uint64 (only above
	// the range of int64), a float64, a string, a []byte, a []any, a map[string]any or a map[int64]any.
	// An int may stand for an int64. In [V2], those under Attrs, CodeProps and DebugProps are in a map of that name.
	Extra map[string]any
	// Zeros is the optional keys that were stated although their value is zero.
	Zeros KeySet
}

// KeySet is an opaque set of a mapping's keys. Zero is the empty set.
type KeySet uint64

// KernelMetadata describes one kernel.
type KernelMetadata struct {
	// Name is the name in the source, and Symbol that of the descriptor: "name.kd", in [V2] "name@kd".
	Name, Symbol string
	// Kind is "init" or "fini" for a kernel that runs when the object is loaded or unloaded.
	Kind string
	// Language is, for instance, "OpenCL C", "HIP" or "Assembler".
	Language        string
	LanguageVersion [2]int
	Args            []Arg

	// The sizes of the arguments, of a work-group's LDS and of a work-item's scratch memory, in bytes.
	KernargSegmentSize, GroupSegmentFixedSize, PrivateSegmentFixedSize int
	KernargSegmentAlign                                                int
	WavefrontSize                                                      int
	// The registers in use, not rounded up. SGPRCount includes the reserved ones, and VGPRCount the AGPRs.
	SGPRCount, VGPRCount, AGPRCount int
	SGPRSpillCount, VGPRSpillCount  int
	// MaxFlatWorkgroupSize is the most work-items that a work-group may have.
	MaxFlatWorkgroupSize int
	// ReqdWorkgroupSize, unless it is zero, is the only size that a work-group may have.
	ReqdWorkgroupSize, WorkgroupSizeHint [3]int
	VecTypeHint, DeviceEnqueueSymbol     string
	UsesDynamicStack                     bool
	// WorkgroupProcessorMode and UniformWorkgroupSize are 1 for yes, as they are stored.
	WorkgroupProcessorMode, UniformWorkgroupSize int

	// XNACKEnabled and Debug exist only in [V2].
	XNACKEnabled bool
	Debug        DebugProps
	Other
}

// DebugProps is the registers that a [V2] kernel leaves to a debugger.
type DebugProps struct {
	ABIVersion                                                  [2]int
	ReservedVGPRCount, ReservedFirstVGPR                        int
	PrivateSegmentBufferSGPR, WavefrontPrivateSegmentOffsetSGPR int
}

// Arg describes one argument of a kernel. Its enumerations have the spelling of [V3] in every version.
type Arg struct {
	Name, TypeName string
	// Offset is the argument's place among the kernel's, in bytes. [V2] stores Align instead:
	// reading gives both, and writing takes either.
	Offset, Size, Align int
	// ValueKind says what a runtime passes: "by_value", "global_buffer", "hidden_block_count_x" and so on.
	ValueKind string
	// ValueType is obsolete: "i32", "f16", "struct" and so on.
	ValueType    string
	PointeeAlign int
	// AddressSpace is "private", "global", "constant", "local", "generic" or "region".
	AddressSpace string
	// Access is what the source declares and ActualAccess what the code does: "read_only", "write_only" or "read_write".
	Access, ActualAccess                    string
	IsConst, IsRestrict, IsVolatile, IsPipe bool
	Other
}

// MetadataError is an error in metadata.
type MetadataError struct {
	// Line and Column are a place in YAML text, from 1, or 0 if they are unknown.
	Line, Column int
	Reason       string

	pastLimit bool
}

// Error returns the reason, with the line.
func (e *MetadataError) Error() string {
	if e.Line == 0 {
		return "metadata: " + e.Reason
	}
	return "metadata, line " + strconv.Itoa(e.Line) + ": " + e.Reason
}

// Is makes e match [ErrCorrupt], and [ErrLimit] if the metadata is past a limit.
func (e *MetadataError) Is(target error) bool {
	return target == ErrCorrupt || target == ErrLimit && e.pastLimit
}

// ParseMetadata reads the YAML of an .amdgpu_metadata block, or for [V2] that of an .amd_amdgpu_hsa_metadata
// block. Like LLVM's assembler it checks types, enumerations and required keys, and takes "- item" lists and
// missing commas inside braces. For V2 it drops what LLVM does: ValueType and default values. There an
// unknown key needs a vendor's prefix, as in "vendor.Key". An error is a [*MetadataError].
func ParseMetadata(v Version, text string) (*Metadata, error) {
	if err := v.check(); err != nil {
		return nil, &MetadataError{Reason: err.Error()}
	}
	return decodeYAML(decoder{v2: v == V2, strict: true, read: new(tally)}, text)
}

// MetadataNote is [ParseMetadata] and then [Metadata.Note]. It gives the bytes that LLVM's assembler gives.
func MetadataNote(v Version, text string) (Note, error) {
	m, err := ParseMetadata(v, text)
	if err != nil {
		return Note{}, err
	}
	return m.Note(v)
}

func decodeYAML(d decoder, text string) (*Metadata, error) {
	return readYAML(text, d.read, d.metadata)
}

// IsMetadata reports whether the note holds [Metadata].
func (n Note) IsMetadata() bool {
	return n.Name == ownerV2 && n.Type == noteMetadataV2 || n.Name == owner && n.Type == noteMetadata
}

// Metadata decodes a note of either format. It takes unknown keys and unknown values of enumerations.
// An error is a [*MetadataError].
func (n Note) Metadata() (*Metadata, error) { return n.metadata(new(tally)) }

func (n Note) metadata(read *tally) (*Metadata, error) {
	switch {
	case !n.IsMetadata():
		return nil, &MetadataError{Reason: fmt.Sprintf("a note of type %d from %q holds none", n.Type, n.Name)}
	case n.Type == noteMetadataV2:
		return decodeYAML(decoder{v2: true, read: read}, string(bytes.TrimRight(n.Data, "\x00")))
	}
	if err := read.addBytes(len(n.Data)); err != nil {
		return nil, err
	}
	if len(n.Data) > 4*maxItems { // a shorter one cannot fill a map up to the limit
		if err := countFirst(*read, &msgpackSource{rest: n.Data, size: len(n.Data)}, decoder{}.metadata); err != nil {
			return nil, err
		}
	}
	return decoder{}.metadata(&msgpackSource{rest: n.Data, size: len(n.Data)}, read)
}

// Note encodes the metadata for a version of code object. It takes any values, so that what
// has been read can be written again. An error is a [*MetadataError].
func (m *Metadata) Note(v Version) (Note, error) {
	e := encoders.Get().(*noteEncoder)
	defer e.release()
	note, err := e.encode(m, v, false)
	note.Data = slices.Clone(note.Data)
	return note, err
}

// AppendYAML appends the metadata as LLVM prints it for a version of code object, from "---" to "...".
// On an error, which is a [*MetadataError], it returns dst as it was.
func (m *Metadata) AppendYAML(dst []byte, v Version) ([]byte, error) {
	return m.appendYAML(dst, v, false)
}

func (m *Metadata) appendYAML(dst []byte, v Version, strict bool) ([]byte, error) {
	out := yamlSink{out: append(dst, "---"...), v2: v == V2}
	stated := *m
	if err := (&encoder{out: &out, strict: strict}).metadata(&stated, v); err != nil {
		return dst, err
	}
	if out.garbled != "" {
		return dst, &MetadataError{Reason: fmt.Sprintf("%.200q is not UTF-8, so YAML cannot hold it", out.garbled)}
	}
	return append(out.out, "\n...\n"...), nil
}

// AddMetadata adds the note for m. If m has no Target and the version needs one, it gets the object's.
// What a runtime would refuse is a [*MetadataError]: a kernel without Name or Symbol, an argument without
// ValueKind, a negative number, or a value that the version's enumeration lacks. [Metadata.Note] takes those.
func (o *Object) AddMetadata(m Metadata) error {
	e := encoders.Get().(*noteEncoder)
	defer e.release()
	if m.Target == "" && o.Version >= V4 {
		m.Target = e.targetID(o.Target)
	}
	note, err := e.encode(&m, o.Version, true)
	if err == nil {
		o.AddNote(note)
	}
	return err
}
