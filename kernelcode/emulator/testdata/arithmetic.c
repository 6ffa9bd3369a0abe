// Kernels that do nothing but arithmetic. Natively the program runs the one that its argument numbers, and prints
// the nanoseconds of CPU time of its fastest run and the sum of its results.
#define ITEMS 128
#define ROUNDS 500

static inline unsigned integers(unsigned i) {
	unsigned x = i, y = 1;
	for (int k = 0; k < ROUNDS; k++) x = x * 1664525 + 1013904223, y = (y ^ x >> 7) + (y << 3 | x >> 29);
	return y;
}

static inline unsigned singles(unsigned i) {
	float x = i * 0x1p-10f, y = 0.5f;
	for (int k = 0; k < ROUNDS; k++) x = 3.7f * x * (1 - x), y = y * 0.75f + x;
	return y * 0x1p20f;
}

static inline unsigned doubles(unsigned i) {
	double x = i * 0x1p-10, y = 0.5;
	for (int k = 0; k < ROUNDS; k++) x = 3.7 * x * (1 - x), y = y * 0.75 + x;
	return y * 0x1p20;
}

static inline unsigned wide(unsigned i) {
	unsigned long x = i;
	for (int k = 0; k < ROUNDS; k++) x += 0x9e3779b97f4a7c15, x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9, x ^= x >> 27;
	return x >> 32;
}

static inline unsigned divides(unsigned i) {
	float x = i + 1;
	for (int k = 0; k < ROUNDS; k++) x = (x + k) / (x * 0.5f + 3);
	return x * 0x1p20f;
}

#ifdef __AMDGPU__
#define KERNEL(f) __attribute__((amdgpu_kernel)) void f##_kernel(__attribute__((address_space(1))) unsigned *out) { \
	unsigned i = __builtin_amdgcn_workgroup_id_x() * 256 + __builtin_amdgcn_workitem_id_x(); out[i] = f(i); }
KERNEL(integers) KERNEL(singles) KERNEL(doubles) KERNEL(wide) KERNEL(divides)
#else
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
static long now(void) {
	struct timespec t;
	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &t);
	return t.tv_sec * 1000000000L + t.tv_nsec;
}
int main(int argc, char **argv) {
	unsigned (*volatile f)(unsigned) = (unsigned (*[])(unsigned)){integers, singles, doubles, wide, divides}[atoi(argv[1])], sum;
	long fastest = 1L << 62;
	for (int round = 0; round < 200; round++) {
		long start = now();
		sum = 0;
		for (unsigned i = 0; i < ITEMS; i++) sum += f(i);
		if ((start = now() - start) < fastest) fastest = start;
	}
	printf("%ld %u\n", fastest, sum);
}
#endif
