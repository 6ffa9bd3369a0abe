package object

import "strings"

// field ties a key of a mapping to a field of the struct T.
type field[T any] struct {
	key string
	// of returns a pointer to the field. It is nil for a group.
	of    func(*T) any
	rules rule
	// values lists those of an enumeration, in the spelling of V3.
	values []string
	// group is the keys of a nested mapping whose fields are in T too.
	group []field[T]
}

type rule uint8

const (
	// required keys are always written, and source text must have them.
	required rule = 1 << iota
	// essential keys must be in a note too.
	essential
	// obsolete keys of source text are checked and dropped.
	obsolete
	// zeroIsValue is for V2 keys whose default is not zero.
	zeroIsValue
	// implied is for the V2 group that LLVM's assembler writes even if the text lacks it.
	implied
)

var (
	languages     = []string{"OpenCL C", "OpenCL C++", "HCC", "HIP", "OpenMP", "Assembler"}
	addressSpaces = []string{"private", "global", "constant", "local", "generic", "region"}
	accesses      = []string{"read_only", "write_only", "read_write"}
	accessesV2    = []string{"default", "read_only", "write_only", "read_write"}
	valueTypes    = []string{"struct", "i8", "u8", "i16", "u16", "f16", "i32", "u32", "f32", "i64", "u64", "f64"}
	valueKindsV2  = valueKinds[:16]
	valueKinds    = [...]string{
		"by_value", "global_buffer", "dynamic_shared_pointer", "sampler", "image", "pipe", "queue",
		"hidden_global_offset_x", "hidden_global_offset_y", "hidden_global_offset_z", "hidden_none",
		"hidden_printf_buffer", "hidden_hostcall_buffer", "hidden_default_queue", "hidden_completion_action",
		"hidden_multigrid_sync_arg",
		"hidden_block_count_x", "hidden_block_count_y", "hidden_block_count_z",
		"hidden_group_size_x", "hidden_group_size_y", "hidden_group_size_z",
		"hidden_remainder_x", "hidden_remainder_y", "hidden_remainder_z", "hidden_grid_dims", "hidden_heap_v1",
		"hidden_dynamic_lds_size", "hidden_private_base", "hidden_shared_base", "hidden_queue_ptr",
	}
)

// The keys of V3 and later. They are sorted, which is the order that LLVM stores them in.
var (
	rootFields = []field[Metadata]{
		{key: "amdhsa.kernels", of: func(m *Metadata) any { return &m.Kernels }, rules: required},
		{key: "amdhsa.printf", of: func(m *Metadata) any { return &m.Printf }},
		{key: "amdhsa.target", of: func(m *Metadata) any { return &m.Target }},
		{key: "amdhsa.version", of: func(m *Metadata) any { return &m.Version }, rules: required},
	}
	kernelFields = []field[KernelMetadata]{
		{key: ".agpr_count", of: func(k *KernelMetadata) any { return &k.AGPRCount }},
		{key: ".args", of: func(k *KernelMetadata) any { return &k.Args }},
		{key: ".device_enqueue_symbol", of: func(k *KernelMetadata) any { return &k.DeviceEnqueueSymbol }},
		{key: ".group_segment_fixed_size", of: func(k *KernelMetadata) any { return &k.GroupSegmentFixedSize }, rules: required},
		{key: ".kernarg_segment_align", of: func(k *KernelMetadata) any { return &k.KernargSegmentAlign }, rules: required},
		{key: ".kernarg_segment_size", of: func(k *KernelMetadata) any { return &k.KernargSegmentSize }, rules: required},
		{key: ".kind", of: func(k *KernelMetadata) any { return &k.Kind }},
		{key: ".language", of: func(k *KernelMetadata) any { return &k.Language }, values: languages},
		{key: ".language_version", of: func(k *KernelMetadata) any { return &k.LanguageVersion }},
		{key: ".max_flat_workgroup_size", of: func(k *KernelMetadata) any { return &k.MaxFlatWorkgroupSize }, rules: required},
		{key: ".name", of: func(k *KernelMetadata) any { return &k.Name }, rules: required | essential},
		{key: ".private_segment_fixed_size", of: func(k *KernelMetadata) any { return &k.PrivateSegmentFixedSize }, rules: required},
		{key: ".reqd_workgroup_size", of: func(k *KernelMetadata) any { return &k.ReqdWorkgroupSize }},
		{key: ".sgpr_count", of: func(k *KernelMetadata) any { return &k.SGPRCount }, rules: required},
		{key: ".sgpr_spill_count", of: func(k *KernelMetadata) any { return &k.SGPRSpillCount }},
		{key: ".symbol", of: func(k *KernelMetadata) any { return &k.Symbol }, rules: required},
		{key: ".uniform_work_group_size", of: func(k *KernelMetadata) any { return &k.UniformWorkgroupSize }},
		{key: ".uses_dynamic_stack", of: func(k *KernelMetadata) any { return &k.UsesDynamicStack }},
		{key: ".vec_type_hint", of: func(k *KernelMetadata) any { return &k.VecTypeHint }},
		{key: ".vgpr_count", of: func(k *KernelMetadata) any { return &k.VGPRCount }, rules: required},
		{key: ".vgpr_spill_count", of: func(k *KernelMetadata) any { return &k.VGPRSpillCount }},
		{key: ".wavefront_size", of: func(k *KernelMetadata) any { return &k.WavefrontSize }, rules: required},
		{key: ".workgroup_processor_mode", of: func(k *KernelMetadata) any { return &k.WorkgroupProcessorMode }},
		{key: ".workgroup_size_hint", of: func(k *KernelMetadata) any { return &k.WorkgroupSizeHint }},
	}
	argFields = []field[Arg]{
		{key: ".access", of: func(a *Arg) any { return &a.Access }, values: accesses},
		{key: ".actual_access", of: func(a *Arg) any { return &a.ActualAccess }, values: accesses},
		{key: ".address_space", of: func(a *Arg) any { return &a.AddressSpace }, values: addressSpaces},
		{key: ".is_const", of: func(a *Arg) any { return &a.IsConst }},
		{key: ".is_pipe", of: func(a *Arg) any { return &a.IsPipe }},
		{key: ".is_restrict", of: func(a *Arg) any { return &a.IsRestrict }},
		{key: ".is_volatile", of: func(a *Arg) any { return &a.IsVolatile }},
		{key: ".name", of: func(a *Arg) any { return &a.Name }},
		{key: ".offset", of: func(a *Arg) any { return &a.Offset }, rules: required},
		{key: ".pointee_align", of: func(a *Arg) any { return &a.PointeeAlign }},
		{key: ".size", of: func(a *Arg) any { return &a.Size }, rules: required | essential},
		{key: ".type_name", of: func(a *Arg) any { return &a.TypeName }},
		{key: ".value_kind", of: func(a *Arg) any { return &a.ValueKind }, rules: required, values: valueKinds[:]},
		{key: ".value_type", of: func(a *Arg) any { return &a.ValueType }},
	}
)

// The keys of V2, in the order that LLVM prints them in.
var (
	rootFieldsV2 = []field[Metadata]{
		{key: "Version", of: func(m *Metadata) any { return &m.Version }, rules: required},
		{key: "Printf", of: func(m *Metadata) any { return &m.Printf }},
		{key: "Kernels", of: func(m *Metadata) any { return &m.Kernels }},
	}
	kernelFieldsV2 = []field[KernelMetadata]{
		{key: "Name", of: func(k *KernelMetadata) any { return &k.Name }, rules: required | essential},
		{key: "SymbolName", of: func(k *KernelMetadata) any { return &k.Symbol }, rules: required},
		{key: "Language", of: func(k *KernelMetadata) any { return &k.Language }},
		{key: "LanguageVersion", of: func(k *KernelMetadata) any { return &k.LanguageVersion }},
		{key: "Attrs", group: attrFieldsV2},
		{key: "Args", of: func(k *KernelMetadata) any { return &k.Args }},
		{key: "CodeProps", group: codeFieldsV2, rules: implied},
		{key: "DebugProps", group: debugFieldsV2},
	}
	attrFieldsV2 = []field[KernelMetadata]{
		{key: "ReqdWorkGroupSize", of: func(k *KernelMetadata) any { return &k.ReqdWorkgroupSize }},
		{key: "WorkGroupSizeHint", of: func(k *KernelMetadata) any { return &k.WorkgroupSizeHint }},
		{key: "VecTypeHint", of: func(k *KernelMetadata) any { return &k.VecTypeHint }},
		{key: "RuntimeHandle", of: func(k *KernelMetadata) any { return &k.DeviceEnqueueSymbol }},
	}
	codeFieldsV2 = []field[KernelMetadata]{
		{key: "KernargSegmentSize", of: func(k *KernelMetadata) any { return &k.KernargSegmentSize }, rules: required},
		{key: "GroupSegmentFixedSize", of: func(k *KernelMetadata) any { return &k.GroupSegmentFixedSize }, rules: required},
		{key: "PrivateSegmentFixedSize", of: func(k *KernelMetadata) any { return &k.PrivateSegmentFixedSize }, rules: required},
		{key: "KernargSegmentAlign", of: func(k *KernelMetadata) any { return &k.KernargSegmentAlign }, rules: required},
		{key: "WavefrontSize", of: func(k *KernelMetadata) any { return &k.WavefrontSize }, rules: required},
		{key: "NumSGPRs", of: func(k *KernelMetadata) any { return &k.SGPRCount }},
		{key: "NumVGPRs", of: func(k *KernelMetadata) any { return &k.VGPRCount }},
		{key: "MaxFlatWorkGroupSize", of: func(k *KernelMetadata) any { return &k.MaxFlatWorkgroupSize }},
		{key: "IsDynamicCallStack", of: func(k *KernelMetadata) any { return &k.UsesDynamicStack }},
		{key: "IsXNACKEnabled", of: func(k *KernelMetadata) any { return &k.XNACKEnabled }},
		{key: "NumSpilledSGPRs", of: func(k *KernelMetadata) any { return &k.SGPRSpillCount }},
		{key: "NumSpilledVGPRs", of: func(k *KernelMetadata) any { return &k.VGPRSpillCount }},
	}
	debugFieldsV2 = []field[KernelMetadata]{
		{key: "DebuggerABIVersion", of: func(k *KernelMetadata) any { return &k.Debug.ABIVersion }},
		{key: "ReservedNumVGPRs", of: func(k *KernelMetadata) any { return &k.Debug.ReservedVGPRCount }},
		{key: "ReservedFirstVGPR", of: func(k *KernelMetadata) any { return &k.Debug.ReservedFirstVGPR }, rules: zeroIsValue},
		{key: "PrivateSegmentBufferSGPR", of: func(k *KernelMetadata) any { return &k.Debug.PrivateSegmentBufferSGPR }, rules: zeroIsValue},
		{key: "WavefrontPrivateSegmentOffsetSGPR", of: func(k *KernelMetadata) any { return &k.Debug.WavefrontPrivateSegmentOffsetSGPR }, rules: zeroIsValue},
	}
	argFieldsV2 = []field[Arg]{
		{key: "Name", of: func(a *Arg) any { return &a.Name }},
		{key: "TypeName", of: func(a *Arg) any { return &a.TypeName }},
		{key: "Size", of: func(a *Arg) any { return &a.Size }, rules: required | essential},
		{key: "Align", of: func(a *Arg) any { return &a.Align }, rules: required},
		{key: "ValueKind", of: func(a *Arg) any { return &a.ValueKind }, rules: required, values: valueKindsV2},
		{key: "ValueType", of: func(a *Arg) any { return &a.ValueType }, rules: obsolete, values: valueTypes},
		{key: "PointeeAlign", of: func(a *Arg) any { return &a.PointeeAlign }},
		{key: "AddrSpaceQual", of: func(a *Arg) any { return &a.AddressSpace }, values: addressSpaces},
		{key: "AccQual", of: func(a *Arg) any { return &a.Access }, values: accessesV2},
		{key: "ActualAccQual", of: func(a *Arg) any { return &a.ActualAccess }, values: accessesV2},
		{key: "IsConst", of: func(a *Arg) any { return &a.IsConst }},
		{key: "IsRestrict", of: func(a *Arg) any { return &a.IsRestrict }},
		{key: "IsVolatile", of: func(a *Arg) any { return &a.IsVolatile }},
		{key: "IsPipe", of: func(a *Arg) any { return &a.IsPipe }},
	}
)

// bit returns the member of a KeySet for fields[i]. The fields of a group follow from firstBit on.
func bit(firstBit, i int) KeySet { return 1 << (uint(firstBit+i) % 64) }

// groupBit returns the first bit for the group fields[i], after those of the mapping and of the groups before it.
func groupBit[T any](fields []field[T], i int) int {
	first := len(fields)
	for _, f := range fields[:i] {
		first += len(f.group)
	}
	return first
}

// spellingV2 returns a value of an enumeration as V2 has it: ByValue for by_value.
func spellingV2(value string) string {
	var b strings.Builder
	for word := range strings.SplitSeq(strings.Replace(value, "multigrid", "multi_grid", 1), "_") {
		if word != "" {
			b.WriteString(strings.ToUpper(word[:1]) + word[1:])
		}
	}
	return b.String()
}

func isZero(pointer any) bool {
	switch p := pointer.(type) {
	case *int:
		return *p == 0
	case *string:
		return *p == ""
	case *bool:
		return !*p
	case *[2]int:
		return *p == [2]int{}
	case *[3]int:
		return *p == [3]int{}
	case *[]string:
		return len(*p) == 0
	case *[]Arg:
		return len(*p) == 0
	case *[]KernelMetadata:
		return len(*p) == 0
	}
	return false
}
