// Kernels whose results must be the same, bit for bit, natively and in the emulator. harness.h comes first.
// FEW leaves out the long ones.

#define ARITHMETIC(t) (t)((t)a + (t)b), (t)((t)a - (t)b), (t)((u64)(t)a * (t)b), (t)((u64)(t)a * (t)b + (t)c), (t)(a ^ b & ~c), \
	(t)(a | b | c), (t)-a, MIN((t)a, (t)b), MAX((t)a, (t)b), MAX(MIN((t)a, (t)b), (t)c), MIN(MAX((t)a, 5), 100), (t)a < (t)b
#define SHIFTS(t, s, w) (t)((t)a << b % w), (t)a >> b % w, (s)a >> b % w, (t)((t)a << 5), (t)a >> 3, (s)a >> (w - 3), \
	__builtin_rotateleft##w(a, b), __builtin_rotateright##w(a, 7), (t)((t)a << 2) + (t)b, (t)a >> b % w & 0x3f
#define NONZERO(t) ((t)b == 0 || (t)b == (t)-1 ? 3 : (t)b)
#define DIVIDE(t, s) (t)a / NONZERO(t), (t)a % NONZERO(t), (s)a / NONZERO(s), (s)a % NONZERO(s), (t)a / 7, (s)a / 10, (s)a % 13, (t)a / ((t)c % 100 + 1)
#if defined __GFX11__ && !defined __OPTIMIZE__
#define SWAP64(x) ((u64)__builtin_bswap32(x) << 32 | __builtin_bswap32(x >> 32)) // LLVM 22 moves the halves with v_mov_b16
#else
#define SWAP64 __builtin_bswap64
#endif
#define BITS __builtin_popcount(a), __builtin_popcountl(a), __builtin_clzg((u32)a, 32), __builtin_clzg(a, 64), __builtin_ctzg((u32)a, 32), \
	__builtin_ctzg(a, 64), __builtin_bitreverse32(a), __builtin_bitreverse64(a), __builtin_bswap32(a), SWAP64(a), __builtin_clrsb(a), __builtin_parityl(a)
#define HIGH (u64)(u32)a * (u32)b >> 32, (i64)(i32)a * (i32)b >> 32, (u64)(u32)a * (u32)b + c, (u64)((i64)(i32)a * (i32)b) + c, \
	(unsigned __int128)a * b >> 64, (__int128)(i64)a * (i64)b >> 64, (a & 0xffffff) * (b & 0xffffff), (i64)((i32)(a << 8) >> 8) * ((i32)(b << 8) >> 8), \
	(u32)(a & 0xffff) * (u32)(b & 0xfffff) + (u32)c
#define SATURATE(t) __builtin_elementwise_add_sat((t)a, (t)b), __builtin_elementwise_sub_sat((t)a, (t)b)
#define FLOATS(P, x, y, z, s) P(x + y), P(x - y), P(x * y), P(__builtin_fma##s(x, y, z)), P(x * y + z), P(-x * __builtin_fabs##s(y)), \
	P(__builtin_fma##s(-x, y, -z)), P(x * 2), P(x * (__typeof__(x))1.25 + (__typeof__(x))7.5), P(__builtin_copysign##s(x, PLAIN(y))), P(4 - x)
#define ROUND(P, x, s) P(__builtin_floor##s(x)), P(__builtin_ceil##s(x)), P(__builtin_trunc##s(x)), P(__builtin_rint##s(x)), P(__builtin_round##s(x))
#define COMPARE(x, y) x < y, x <= y, x == y, x != y, !(x > y), !(x >= y), __builtin_isunordered(x, y), __builtin_islessgreater(x, y), \
	__builtin_isinf(x) != 0, __builtin_isnormal(x), __builtin_isfinite(x), __builtin_fpclassify(0, 1, 2, 3, 4, x)
#define ORDER(P, x, y, z, s) P(__builtin_fmin##s(PLAIN(x), PLAIN(y))), P(__builtin_fmax##s(PLAIN(x), PLAIN(y))), \
	P(__builtin_fmin##s(__builtin_fmin##s(PLAIN(x), PLAIN(y)), PLAIN(z))), P(__builtin_fmax##s(__builtin_fmin##s(PLAIN(x), PLAIN(y)), PLAIN(z))), \
	P(__builtin_fmin##s(__builtin_fmax##s(PLAIN(x * y), 0), 1)), P(__builtin_fmin##s(__builtin_fmax##s(PLAIN(x + y), -2), 4)), \
	P(__builtin_elementwise_minimum(x, y)), P(__builtin_elementwise_maximum(x, y)), P(x < y ? z : x)
#define TO_FLOAT F((i32)a), F((u32)a), F((i64)a), F(a), D((i32)a), D((u32)a), D((i64)a), D(a), F((u8)(a >> 8)), F((u8)(a >> 24)), H((i16)a), H((u16)a)
#define TO_INTEGER(x) TO(i32, x, -0x1p31, 0x1p31), TO(u32, x, -1, 0x1p32), TO(i64, x, -0x1p63, 0x1p63), TO(u64, x, -1, 0x1p64), TO(i16, x, -32768, 32768), TO(u8, x, -1, 256)

#ifndef FEW
KERNEL(int8) { PUT(ARITHMETIC(i8)) }
KERNEL(int16) { PUT(ARITHMETIC(i16)) }
KERNEL(uint16) { PUT(ARITHMETIC(u16)) }
KERNEL(int32) { PUT(ARITHMETIC(i32)) }
KERNEL(uint32) { PUT(ARITHMETIC(u32)) }
KERNEL(int64) { PUT(ARITHMETIC(i64)) }
KERNEL(shift16) { PUT(SHIFTS(u16, i16, 16)) }
KERNEL(shift32) { PUT(SHIFTS(u32, i32, 32)) }
KERNEL(shift64) { PUT(SHIFTS(u64, i64, 64)) }
KERNEL(divide16) { PUT(DIVIDE(u16, i16)) }
KERNEL(divide32) { PUT(DIVIDE(u32, i32)) }
KERNEL(divide64) { PUT(DIVIDE(u64, i64)) }
KERNEL(bits) { PUT(BITS) }
KERNEL(products) { PUT(HIGH) }
KERNEL(saturate) { PUT(SATURATE(i16), SATURATE(u16), SATURATE(i32), SATURATE(u32), SATURATE(i64), SATURATE(u64)) }
KERNEL(overflow) {
	u32 x; i32 y; u64 z; i64 w;
	PUT(__builtin_add_overflow((u32)a, (u32)b, &x), __builtin_sub_overflow((i32)a, (i32)b, &y), __builtin_mul_overflow(a, b, &z), __builtin_add_overflow((i64)a, (i64)b, &w))
	o[4] = x, o[5] = y, o[6] = z, o[7] = w;
	unsigned __int128 wide = ((unsigned __int128)a << 64 | b) - ((unsigned __int128)c << b % 64);
	o[8] = wide, o[9] = wide >> 64;
}
KERNEL(scalar32) { UNIFORMLY(ARITHMETIC(i32)) }
KERNEL(scalar64) { UNIFORMLY(ARITHMETIC(u64)) }
KERNEL(scalar_shift32) { UNIFORMLY(SHIFTS(u32, i32, 32)) }
KERNEL(scalar_shift64) { UNIFORMLY(SHIFTS(u64, i64, 64)) }
KERNEL(scalar_divide) { UNIFORMLY(DIVIDE(u32, i32), a / NONZERO(u64)) }
KERNEL(scalar_bits) { UNIFORMLY(BITS) }
KERNEL(scalar_products) { UNIFORMLY(HIGH) }
KERNEL(scalar_floats) { UNIFORMLY(FLOATS(F, FA, FB, FC, f), FA < FB) }
KERNEL(scalar_halves) { UNIFORMLY(H(HA + HB), H(HA * HB), H(FA), F(HA), F(AS(f16, (u16)(a >> 16))), HA < HB, F(__builtin_sqrtf(FA)), F(FA / FB), F((i32)a), F(__builtin_floorf(FA))) }

KERNEL(singles) { PUT(FLOATS(F, FA, FB, FC, f)) }
KERNEL(doubles) { PUT(FLOATS(D, DA, DB, DC, )) }
KERNEL(halves) { PUT(H(HA + HB), H(HA - HB), H(HA * HB), H(HA / HB), H(-HA * HB), H((f64)HA * HB + HC), F(__builtin_fmaf(HA, HB, FC)), H(__builtin_fmaf(HA, FB, HC)), H(__builtin_sqrtf(HA))) }
KERNEL(divide_singles) { PUT(F(FA / FB), F(1 / FA), F(FA / 3), F(__builtin_sqrtf(FA)), F(FB / FC), F(FC / FA), F(FA * 0x1p-100f / FB), F(FA / (FB * 0x1p100f))) }
KERNEL(divide_doubles) { PUT(D(DA / DB), D(1 / DA), D(DA / 3), D(__builtin_sqrt(DA)), D(DB / DC), D(DC / DA), D(DA * 0x1p-900 / DB), D(DA / (DB * 0x1p900))) }
KERNEL(rounding) { PUT(ROUND(F, FA, f), ROUND(D, DA, ), H(__builtin_floorf(HA)), H(__builtin_rintf(HA))) }
KERNEL(compare_singles) { PUT(COMPARE(FA, FB)) }
KERNEL(compare_doubles) { PUT(COMPARE(DA, DB)) }
KERNEL(compare_halves) { PUT(COMPARE(HA, HB)) }
KERNEL(order_singles) { PUT(ORDER(F, FA, FB, FC, f)) }
KERNEL(order_doubles) { PUT(ORDER(D, DA, DB, DC, )) }
KERNEL(to_float) { PUT(TO_FLOAT) }
KERNEL(to_integer) { PUT(TO_INTEGER(FA), TO_INTEGER(DA)) }
KERNEL(widths) {
	int e = 0, g = 0;
	PUT(H(FA), H(DA), F(HA), F(DA), D(FA), D(HA), F(__builtin_ldexpf(FA, (i8)b)), D(__builtin_ldexp(DA, (i16)b >> 4)), F(__builtin_frexpf(FA, &e)), D(__builtin_frexp(DA, &g)))
	o[10] = __builtin_isfinite(FA) ? e : 0, o[11] = __builtin_isfinite(DA) ? g : 0;
}

KERNEL(packed_integers) {
	typedef VECTOR(u16, 4) U; typedef VECTOR(i16, 4) I; typedef VECTOR(u8, 8) B;
	U x = AS(U, a), y = AS(U, b), z = AS(U, c);
	PUT(AS(u64, x + y), AS(u64, x - y.yxwz), AS(u64, x * y + z), AS(u64, x << (y & 15)), AS(u64, (I)x >> (I)(y & 15)), AS(u64, x.xxww * 3 - 1),
		AS(u64, __builtin_elementwise_max((I)x, (I)y)), AS(u64, __builtin_elementwise_min(x, y)), AS(u64, __builtin_elementwise_add_sat((I)x, (I)y)),
		AS(u64, __builtin_elementwise_sub_sat(x, y)), AS(u64, AS(B, a) * AS(B, b).s73625140 + AS(B, c)), AS(u64, x > y))
}
KERNEL(packed_floats) {
	typedef VECTOR(f16, 2) H2; typedef VECTOR(f32, 2) F2;
	H2 x = AS(H2, (u32)a), y = AS(H2, (u32)b), sum = x - y.yx, product = -x.xx * y, half = x * (f16)0.5;
	F2 p = AS(F2, a), q = AS(F2, b), fused = __builtin_elementwise_fma(p, q.yx, -AS(F2, c)), scaled = p * 2 + q.xx;
	H2 narrowed = __builtin_convertvector(p, H2);
	PUT(H(sum.x), H(sum.y), H(product.x), H(product.y), H(half.x), H(half.y), F(fused.x), F(fused.y), F(scaled.x), F(scaled.y), H(narrowed.x), H(narrowed.y))
}
KERNEL(dot_products) {
	u32 x = c, z = c; i32 y = c;
	for (int k = 0; k < 32; k += 8) x += (u8)((u32)a >> k) * (u8)((u32)b >> k), y += (i8)((u32)a >> k) * (i8)((u32)b >> k);
	for (int k = 0; k < 32; k += 16) z += (u32)(u16)((u32)a >> k) * (u16)((u32)b >> k);
	PUT(x, y, z, (u32)(MAX((u32)a, (u32)b) - MIN((u32)a, (u32)b) + (u32)c))
}

#endif
KERNEL(subword_loads) {
	const u8 *p = (const u8 *)in + a % 1000; const u16 *q = (const u16 *)in + b % 1000;
	VECTOR(u16, 2) pair = {q[3], p[9]};
	VECTOR(i16, 2) signs = {(i8)p[2], (i8)p[17]};
	u32 unaligned; __builtin_memcpy(&unaligned, p + 1, 4);
	PUT(p[0], (i8)p[5], q[0], (i16)q[7], AS(u32, pair), AS(u32, signs), unaligned, ((const i8 *)in)[n + 1], ((const u16 *)in)[n - 1])
}
KERNEL(subword_stores) {
	((u8 *)o)[a % 8] = b, ((u8 *)o)[8 + b % 8] = (u32)c >> 16, ((u16 *)o)[8 + c % 4] = a, ((u16 *)o)[12 + a % 4] = (u32)b >> 16;
}
KERNEL(structs) {
	struct S { u32 w[3]; u16 h; u8 p, q; u64 rest[4]; } s = *(const struct S *)(in + a % 100);
	s.h += s.q, s.w[b % 3] ^= c;
	*(struct S *)o = s;
}
static const u16 primes[] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31};
static const char *const names[] = {"zero", "one", "two"};
KERNEL(constants) { PUT(primes[a % 11], primes[n % 11], names[b % 3][c % 3]) }

KERNEL(collatz) {
	u32 steps = 0;
	for (u64 x = a % 200 + 1; x != 1; steps++) x = x & 1 ? 3*x + 1 : x / 2;
	o[0] = steps;
}
KERNEL(nested_loops) {
	for (u32 x = 0; x < a % 7; x++) {
		for (u32 y = x; y < 9; y++) {
			if (b >> (x + y) & 1) continue;
			if ((c >> y & 7) == x) goto next;
			if (o[y] > 1000 + i) return;
			o[y] += (x + 1) * (u8)b;
		}
		o[10]++;
	next:;
	}
	o[11] = 1;
}
KERNEL(switches) {
	for (u32 k = 0; k < 5; k++) switch (a >> 3*k & 7) {
		case 0: o[k] = b; break;
		case 1: c += b;
		case 2: o[k] = c * 3; break;
		case 5: if (b & 1 << k) return; o[k] = 5; continue;
		default: b = b >> 1 ^ c;
	}
}
KERNEL(mandelbrot) {
	f32 cx = (i % 20) * 0.15f - 2, cy = (i / 20) * 0.2f - 1, x = 0, y = 0; u32 k = 0;
	for (; k < 40 && x*x + y*y < 4; k++) { f32 t = x*x - y*y + cx; y = 2*x*y + cy, x = t; }
	PUT(k, F(x), F(y))
}
KERNEL(gcd) {
	u32 x = a, y = b;
	while (y) { u32 t = x % y; x = y, y = t; }
	o[0] = x;
}

KERNEL(private_sort) {
	u32 v[40];
	for (u32 k = 0; k < 12 + i % 5; k++) {
		u32 x = a = a * 6364136223846793005 + b, j = k;
		for (; j && v[j-1] > x; j--) v[j] = v[j-1];
		v[j] = x;
	}
	for (u32 k = 0; k < SLOTS; k++) o[k] = v[k];
}
KERNEL(private_bytes) {
	u8 v[150]; i16 h[70];
	for (u32 k = 0; k < 20; k++) v[k * 7] = a >> k, h[k * 3] = b >> k;
	PUT(v[c % 20 * 7], (i8)v[b % 20 * 7], h[a % 20 * 3], (u16)h[n % 20 * 3])
}
KERNEL(indexed_registers) {
	VECTOR(u32, 16) v = (u32)a, u = n;
	for (u32 k = 0; k < 16; k++) v[k] += k * (u32)b, u[k] ^= in[k];
	v[c % 16] = 7, v[n % 16] += 9, u[in[0] % 16] = 3;
	PUT(v[a % 16], v[b % 16], v[in[1] % 16], u[in[2] % 16], u[c % 16])
}

KERNEL(lds_reverse) {
	SHARED u64 wide[GROUP]; SHARED u8 bytes[GROUP]; SHARED i16 shorts[GROUP]; typedef VECTOR(u32, 4) Quad; SHARED Quad quads[GROUP]; SHARED u32 pairs[3*GROUP];
	wide[local] = a, bytes[local] = b, shorts[local] = c, quads[local] = (Quad){a, b, c, i};
	pairs[local] = a, pairs[local + 128] = b;
	BARRIER();
	u32 other = size - 1 - local;
	Quad q = quads[other];
	PUT(wide[other], (i8)bytes[a % size], shorts[other], q.x + q.y * q.z ^ q.w, pairs[other] - pairs[other + 128], wide[other / 2] + wide[other / 2 + 2])
}
KERNEL(lds_scan) {
	SHARED u32 sums[GROUP];
	sums[local] = a;
	for (u32 step = 1; step < size; step *= 2) {
		BARRIER();
		u32 before = local >= step ? sums[local - step] : 0;
		BARRIER();
		sums[local] += before;
	}
	o[0] = sums[local];
}
#define RELAXED __ATOMIC_RELAXED
#define COMBINE(w, d) __atomic_fetch_add(w, a, RELAXED), __atomic_fetch_sub(w + 1, b, RELAXED), __atomic_fetch_or(w + 2, 1 << a % 32, RELAXED), \
	__atomic_fetch_xor(w + 3, c, RELAXED), __atomic_fetch_max(w + 4, b, RELAXED), __atomic_fetch_min(w + 5, c | 1, RELAXED), __atomic_fetch_and(w + 2, ~0, RELAXED), \
	__atomic_fetch_add(d, a, RELAXED), __atomic_fetch_max(d + 1, b, RELAXED), __atomic_fetch_xor(d + 2, c, RELAXED)
KERNEL(lds_atomics) {
	SHARED i32 w[6]; SHARED u64 d[3]; SHARED f32 f;
	if (local < 6) w[local] = d[local / 2] = f = 0;
	BARRIER();
	COMBINE(w, d), __atomic_fetch_add(&f, (u8)a, RELAXED);
	BARRIER();
	PUT(w[0], w[1], w[2], w[3], w[4], w[5], d[0], d[1], d[2], F(f))
}
KERNEL(global_atomics) {
	COMBINE((i32 *)out, out + 3), __atomic_fetch_add((f32 *)(out + 6), (u8)a, RELAXED), __atomic_fetch_add((f64 *)(out + 7), (u16)a, RELAXED);
	__atomic_fetch_add((u8 *)(out + 8) + b % 8, c, __ATOMIC_SEQ_CST);
}
KERNEL(returning_atomics) {
	SHARED u32 cells[GROUP];
	u64 expected = b & 1 ? a : c; u32 narrow = b & 2 ? a : c;
	cells[local] = a;
	__atomic_store_n(o, a, __ATOMIC_RELEASE);
	o[1] = __atomic_compare_exchange_n(o, &expected, b, 0, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE), o[2] = expected;
	o[3] = __atomic_compare_exchange_n(&cells[local], &narrow, b, 0, RELAXED, RELAXED), o[4] = narrow;
	o[5] = __atomic_exchange_n(&cells[local], c, RELAXED), o[6] = __atomic_fetch_add(&cells[local], 5, RELAXED);
	o[7] = __atomic_exchange_n((u32 *)o, c, RELAXED), o[8] = __atomic_fetch_sub(o, 3, RELAXED), o[9] = __atomic_load_n(o, __ATOMIC_ACQUIRE);
}

NOINLINE u32 fibonacci(u32 n) { return n < 2 ? n : fibonacci(n - 1) * 3 ^ fibonacci(n - 2); }
KERNEL(recursion) { o[0] = fibonacci(a % 7); }
NOINLINE u64 twice(u64 x) { return 2 * x; }
NOINLINE u64 square(u64 x) { return x * x; }
NOINLINE u64 both(u64 x) { return twice(x) + square(x + 1); }
KERNEL(indirect_calls) {
	static u64 (*const table[])(u64) = {twice, square, both};
	PUT(table[a % 3](b), table[n % 3](c))
}
struct Large { u64 w[20]; u8 tag; };
NOINLINE struct Large rotate(struct Large x, u32 by, f16 h, f64 d) { x.w[by % 20] += H(h) + D(d), x.tag++; return x; }
KERNEL(large_arguments) {
	struct Large x = {{a, b, c, [19] = i}, b};
	x = rotate(rotate(x, a, HB, DC), b, HA, DA);
	PUT(x.w[a % 20], x.w[19], x.tag)
}
NOINLINE void bump(u32 *p, u32 by) { *p = *p * 3 + by; }
KERNEL(generic_pointers) {
	SHARED u32 shared[GROUP];
	u32 own = a;
	shared[local] = b;
	u32 *p[] = {&own, (u32 *)&shared[local], (u32 *)(o + 2)};
	bump(p[a % 3], c), bump(p[b % 3], i);
	PUT(own, shared[local])
}
#ifndef FEW
KERNEL(spills) {
	u32 v[150], sum = 0;
	_Pragma("unroll") for (u32 k = 0; k < 150; k++) v[k] = ((const volatile u32 *)in)[i + k];
	_Pragma("unroll") for (u32 k = 0; k < 150; k++) sum = sum * 3 + (v[149 - k] ^ ((const volatile u32 *)in)[k]);
	o[0] = sum;
}
#endif
