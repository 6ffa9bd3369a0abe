// What lets one source run on a GPU and natively. A kernel gets its work-item's index i, three input words a, b and c,
// and SLOTS words of output o[]. The native program reads the input and prints each kernel's name and output.
typedef unsigned char u8; typedef unsigned short u16; typedef unsigned u32; typedef unsigned long u64;
typedef signed char i8; typedef short i16; typedef int i32; typedef long i64;
typedef _Float16 f16; typedef float f32; typedef double f64;
#define ITEMS 200
#define GROUP 96
#define SLOTS 12
#define INLINE static inline __attribute__((always_inline))
#define NOINLINE static __attribute__((noinline))
#define VECTOR(type, n) type __attribute__((ext_vector_type(n)))
#define AS(type, ...) ({ __typeof__(__VA_ARGS__) from = (__VA_ARGS__); type to; __builtin_memcpy(&to, &from, sizeof to); to; })
// The bits of a NaN are not the language's business.
INLINE u64 H(f16 x) { return x != x ? 1 : AS(u16, x); }
INLINE u64 F(f32 x) { return x != x ? 1 : AS(u32, x); }
INLINE u64 D(f64 x) { return x != x ? 1 : AS(u64, x); }

#define BODY(name) INLINE void name##_body(u32 i, u32 local, u32 size, u64 a, u64 b, u64 c, u64 *o, u64 *out, const u64 *in, u32 n)
#define CALL(name, group, local) { \
	u32 first = (group) * GROUP, i = first + (local); \
	name##_body(i, local, n - first < GROUP ? n - first : GROUP, in[3*i], in[3*i+1], in[3*i+2], out + SLOTS*i, out, in, n); }

#ifdef __AMDGPU__
#define SHARED static __attribute__((address_space(3), loader_uninitialized))
#define SHARED_POINTER __attribute__((address_space(3)))
#define BARRIER() (__builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"), __builtin_amdgcn_s_barrier(), __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup"))
#define KERNEL(name) BODY(name); \
	__attribute__((amdgpu_kernel, visibility("protected"))) void name(u64 *restrict out, const u64 *restrict in, u32 n) \
		CALL(name, __builtin_amdgcn_workgroup_id_x(), __builtin_amdgcn_workitem_id_x()) \
	BODY(name)
#else
#include <stdio.h>
#include <string.h>
#include <ucontext.h>
#define SHARED static
#define SHARED_POINTER
// Work-items are coroutines that take turns from barrier to barrier.
static ucontext_t scheduler, items[GROUP];
static u32 group, current, running;
static u64 input[3*ITEMS], output[SLOTS*ITEMS];
#define BARRIER() swapcontext(&items[current], &scheduler)
static void run(const char *name, void (*item)(void)) {
	static char stacks[GROUP][1 << 16];
	memset(output, 0, sizeof output);
	for (group = 0; group*GROUP < ITEMS; group++) {
		u32 size = ITEMS - group*GROUP < GROUP ? ITEMS - group*GROUP : GROUP;
		for (u32 i = 0; i < size; i++) {
			getcontext(&items[i]);
			items[i].uc_stack = (stack_t){.ss_sp = stacks[i], .ss_size = sizeof stacks[i]};
			items[i].uc_link = &scheduler;
			makecontext(&items[i], item, 0);
		}
		for (running = size; running;)
			for (current = 0; current < size; current++) swapcontext(&scheduler, &items[current]);
	}
	printf("%s\n", name);
	fwrite(output, sizeof output, 1, stdout);
}
__attribute__((constructor(101))) static void read_input(void) { fread(input, sizeof input, 1, stdin); }
int main(void) {}
#define KERNEL(name) BODY(name); \
	static void name##_item(void) { u64 *out = output, *in = input; u32 n = ITEMS; CALL(name, group, current) running--; } \
	__attribute__((constructor)) static void name##_run(void) { run(#name, name##_item); } \
	BODY(name)
#endif

// Views of the input. The u-values are the same in all lanes, which makes the compiler use the scalar unit.
#define FA AS(f32, (u32)a)
#define FB AS(f32, (u32)b)
#define FC AS(f32, (u32)c)
#define HA AS(f16, (u16)a)
#define HB AS(f16, (u16)b)
#define HC AS(f16, (u16)c)
#define DA AS(f64, a)
#define DB AS(f64, b)
#define DC AS(f64, c)
#define UNIFORMLY(...) for (u32 k = 0; k < n / 4; k++) { \
	u64 a = in[12*k], b = in[12*k+1], c = in[12*k+2], r[] = {__VA_ARGS__}; \
	_Pragma("unroll") for (u32 j = 0; j < sizeof r / sizeof *r; j++) if (k == i) o[j] = r[j]; }
#define PUT(...) { u64 all[] = {__VA_ARGS__}; _Pragma("unroll") for (u32 j = 0; j < sizeof all / sizeof *all; j++) o[j] = all[j]; }
// fmin and fmax may return either zero, and either kind of NaN may count as missing.
#define PLAIN(x) ((x) != (x) || (x) == 0 ? 1 : (x))
#define MIN(x, y) ((x) < (y) ? (x) : (y))
#define MAX(x, y) ((x) > (y) ? (x) : (y))
#define TO(type, x, lo, hi) ((x) > (lo) && (x) < (hi) ? (type)(x) : 0)
