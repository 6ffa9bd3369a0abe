// Every kind of symbol, section and relocation.
.text
.globl entry
.protected entry
.type entry,@function
.weak maybe
.hidden hidden_import
entry:
	s_mov_b32 s0, import
	s_mov_b32 s0, entry
	s_mov_b32 s0, .Lend
	s_mov_b32 s0, .Lend-entry
	s_mov_b32 s0, import@abs32@lo+4
	s_mov_b32 s0, local@abs32@hi
	s_add_u32 s0, s0, table@rel32@lo+4
	s_addc_u32 s1, s1, table@rel32@hi+12
	s_add_u32 s0, s0, import@gotpcrel32@lo+4
	s_addc_u32 s1, s1, import@gotpcrel32@hi+12
	s_mov_b32 s0, import@gotpcrel
	s_mov_b32 s0, table-entry
	s_mov_b32 s0, .Lstring@rel32@lo+4
	s_mov_b32 s0, SCRATCH_RSRC_DWORD0
	v_mov_b32 v0, shared@abs32@lo
	s_branch far
local:
.Lend:
.size entry, .Lend-entry
alias = entry+8

.section .text.far,"axG",@progbits,far,comdat
.weak far
far:
	s_endpgm

.rodata
.p2align 3
.type table,@object
table:
	.quad local+4, entry, maybe, entry@rel64, import-.
	.long hidden_import, .Lend, entry-table
.size table, 52
	.long 0
.reloc table+52, R_AMDGPU_ABS32_HI, import+1

.section .rodata.str1.1,"aMS",@progbits,1
.Lstring:
	.ascii "text\000"
.section .one,"a",@progbits,unique,1
	.byte 1
.section .one,"a",@progbits,unique,2
	.byte 1
.section .about,"ao",@progbits,entry
.section .note.mine,"a",@note
.section .init_array,"aw",@init_array
	.quad entry
.data
	.quad .Lstring
.bss
	.zero 100
.comm shared_zeros, 16, 3
.local private_zeros
.comm private_zeros, 8, 4
.lcomm more_zeros, 3
.globl shared
.amdgpu_lds shared, 256, 16
.ident "a tool"
