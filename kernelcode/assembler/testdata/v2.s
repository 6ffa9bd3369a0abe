.hsa_code_object_version 2,1
.hsa_code_object_isa
.text
.globl k
.p2align 8
.amdgpu_hsa_kernel k
.type k,@function
k:
.amd_kernel_code_t
	is_ptr64 = 1
	enable_sgpr_kernarg_segment_ptr = 1
	kernarg_segment_byte_size = 4 * .option.machine_version_major
	workitem_vgpr_count = 3
.end_amd_kernel_code_t
	v_mov_b32 v2, s3
	s_mov_b32 s0, .kernel.vgpr_count
	s_mov_b32 s0, .kernel.sgpr_count
	s_endpgm
.amd_amdgpu_hsa_metadata
{ Version: [ 1, 0 ],
  Kernels:
  - { Name: k, SymbolName: 'k@kd',
      Args:
      - { Name: p, Size: 8, Align: 8, ValueKind: GlobalBuffer, ValueType: F32, TypeName: 'float*', AddrSpaceQual: Global }
    }
}
.end_amd_amdgpu_hsa_metadata
