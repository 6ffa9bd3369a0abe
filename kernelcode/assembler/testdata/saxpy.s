// y[i] += a * x[i], for gfx9.
.macro kernel name
	.text
	.globl \name
	.p2align 8
	.type \name,@function
\name:
.endm

.macro allocate name, count=1
	\name = next_vgpr
	next_vgpr = next_vgpr + \count
.endm

next_vgpr = 1
.irp name, vx, vy
	allocate \name
.endr

kernel saxpy
	s_load_dwordx4 s[4:7], s[0:1], 0
	s_load_dword s3, s[0:1], 16
	v_lshl_add_u32 v0, s2, 6, v0
	v_lshlrev_b32 v0, 2, v0
	s_waitcnt lgkmcnt(0)
	global_load_dword v[vx], v0, s[4:5]
	global_load_dword v[vy], v0, s[6:7]
	s_waitcnt vmcnt(0)
	v_fma_f32 v[vy], s3, v[vx], v[vy]
	global_store_dword v0, v[vy], s[6:7]
	s_endpgm
.Lend:
	.size saxpy, .Lend-saxpy

.rodata
.p2align 6
.amdhsa_kernel saxpy
	.amdhsa_user_sgpr_kernarg_segment_ptr 1
	.amdhsa_kernarg_size 20
	.amdhsa_next_free_vgpr .amdgcn.next_free_vgpr
	.amdhsa_next_free_sgpr .amdgcn.next_free_sgpr
.end_amdhsa_kernel

.amdgpu_metadata
---
amdhsa.version: [1, 2] ; an assembler's comment
amdhsa.kernels:
  - .name: saxpy
    .symbol: saxpy.kd
    .kernarg_segment_size: 20
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .sgpr_count: 8
    .vgpr_count: 3
    .max_flat_workgroup_size: 64
    .args:
      - {.name: x, .offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global, .type_name: 'float*'}
      - {.name: out, .offset: 8, .size: 8, .value_kind: global_buffer, .address_space: global}
      - {.name: a, .offset: 16, .size: 4, .value_kind: by_value}
...
.end_amdgpu_metadata
