// More of C and of clang's extensions, in the style of kernels.c: what libraries and generated code are made of.

// A bfloat is computed as a single and rounded. The native side does that by hand, since not every libgcc can.
#ifdef __AMDGPU__
#define BRAIN(x) ({ __bf16 brain = (x); AS(u16, brain); })
#define WIDE(x) ((f32)AS(__bf16, (u16)(x)))
#define BRAINS(x, op, y) BRAIN(AS(__bf16, (u16)x) op AS(__bf16, (u16)y))
#else
INLINE u16 BRAIN(f32 x) { return x != x ? 0x7fc0 : (AS(u32, x) + 0x7fff + (AS(u32, x) >> 16 & 1)) >> 16; }
#define WIDE(x) AS(f32, (u32)(u16)(x) << 16)
#define BRAINS(x, op, y) BRAIN(WIDE(x) op WIDE(y))
#endif
INLINE u64 B(u16 x) { return (x & 0x7fff) > 0x7f80 ? 1 : x; }
KERNEL(bfloats) {
	u16 x = a >> 16, y = b >> 16;
	PUT(B(BRAIN(FA)), F(WIDE(x)), B(BRAINS(x, +, y)), B(BRAINS(x, *, y)), B(BRAINS(x, /, y)), WIDE(x) < WIDE(y), B(BRAIN((i16)c)),
		B(BRAIN(FB)) | B(BRAIN(FC)) << 16, F(__builtin_fmaf(WIDE(x), WIDE(y), FC)), B(BRAIN(((const f32 *)in)[7])))
}

#define EACH(f, ...) __builtin_elementwise_##f(__VA_ARGS__)
typedef VECTOR(f16, 4) H4; typedef VECTOR(u16, 4) U4; typedef VECTOR(i16, 4) I4; typedef VECTOR(u8, 8) B8; typedef VECTOR(i8, 8) C8;
typedef VECTOR(f32, 4) F4; typedef VECTOR(u32, 4) W4; typedef VECTOR(f64, 2) D2; typedef VECTOR(u32, 3) W3;
INLINE u64 HS(H4 v) { return H(v.x) | H(v.y) << 16 | H(v.z) << 32 | H(v.w) << 48; }
INLINE u64 FS(F4 v) { return F(v.x) + 3 * F(v.y) + (F(v.z) + 5 * F(v.w) << 32); }
INLINE H4 plain(H4 v) { return (H4){PLAIN(v.x), PLAIN(v.y), PLAIN(v.z), PLAIN(v.w)}; }
KERNEL(half_vectors) {
	H4 x = AS(H4, a), y = AS(H4, b), z = AS(H4, c);
	PUT(HS(x / y), HS(EACH(abs, x) - y.wzyx), HS(EACH(minnum, plain(x), plain(y))), HS(EACH(maximum, EACH(maximum, x, y), z)), HS(EACH(trunc, x)),
		HS(EACH(copysign, x, plain(y))), AS(u64, x < y), HS(__builtin_convertvector(AS(I4, a), H4)), FS(__builtin_convertvector(x, F4) * FB),
		HS(EACH(minnum, EACH(maxnum, plain(x * y), (H4)0), (H4)1)), HS(EACH(sqrt, x)), HS(x * (H4){1, -2, 0.5, 3} + (f16)1))
}
KERNEL(half_functions) {
	f16 small = (i8)a * (f16)0.125, step = (i8)b & 15;
	PUT(H(EACH(ceil, HA)), H(EACH(round, HA)), H(EACH(roundeven, HA)), H(EACH(fma, small, step, small)), TO(i16, HA, -32768, 32768), TO(u16, HA, -1, 65536.f),
		TO(i64, HA, -1e5f, 1e5f), H((i32)a), H(a), H(EACH(minimum, HA, HB)), H(HA - EACH(floor, HA)), H(EACH(minnum, EACH(maxnum, (f16)PLAIN(HA + HB), (f16)-2), (f16)4)))
}
KERNEL(byte_vectors) {
	B8 x = AS(B8, a), y = AS(B8, b);
	PUT(AS(u64, x - y), AS(u64, x >> (y & 7)), AS(u64, (C8)x >> 3), AS(u64, EACH(abs, (C8)x >> 1)), AS(u64, EACH(add_sat, x, y)), AS(u64, EACH(sub_sat, (C8)x, (C8)y)),
		AS(u64, EACH(max, (C8)x, (C8)y)), AS(u64, x / (y | 1)), AS(u64, __builtin_shufflevector(x, y, 1, 9, 3, 15, 8, 0, 6, 6)), __builtin_reduce_add(x),
		FS(__builtin_convertvector(x.lo, F4)), x[c % 8] | (y[n % 8] = c, y[a % 8]) << 8)
}
KERNEL(short_vectors) {
	U4 x = AS(U4, a), y = AS(U4, b); I4 s = AS(I4, c);
	PUT(AS(u64, EACH(abs, s >> 1)), AS(u64, EACH(popcount, x)), AS(u64, EACH(bitreverse, x)), AS(u64, x % (y | 1)), AS(u64, x >> 8 | x << 8), __builtin_reduce_max(s),
		AS(u64, EACH(min, EACH(max, s, (I4)-128), (I4)127)), AS(u64, x & ~y | (U4)s & y), AS(u64, x - 64 + (U4){0, 1, -16, 0x3c00}), (x[c % 4] = b, AS(u64, x)),
		AS(u64, __builtin_convertvector(EACH(min, (W4){a, b, c, a >> 32}, (W4)65535), U4)), AS(u32, __builtin_convertvector(EACH(min, EACH(max, s, (I4)0), (I4)255), VECTOR(u8, 4))))
}
KERNEL(wide_vectors) {
	F4 x = {FA, FB, FC, 1}; D2 d = {DA, DB}; W3 t = *(const W3 *)(in + a % 100 * 2), u = *(const W3 *)(in + 8);
	VECTOR(f64, 8) many = DC; VECTOR(u64, 16) words = a;
	for (u32 k = 0; k < 8; k++) many[k] *= k, words[2 * k] += k * b;
	many[a % 8] = 2, words[n % 16] = c, d = d * d.yx - 1;
	PUT(FS(x * x.wzyx + x.yyxx), FS(EACH(fma, x, (F4)FB, -x.zwxy)), D(d.x), D(d.y), t.x * u.z + t.y * u.y ^ t.z * u.x, D(many[b % 8]), D(many[n % 7]), words[c % 16], FS(x * 0.1f + 4))
}

struct Packed { u8 tag; u32 word; u16 half; u64 rest; } __attribute__((packed));
struct Fields { u32 low : 3; i32 middle : 11; u32 flag : 1; i64 high : 40; };
KERNEL(odd_layouts) {
	struct Packed p = ((const struct Packed *)in)[a % 200];
	struct Fields f = AS(struct Fields, b);
	union { u8 bytes[8]; u16 halves[4]; f64 d; u64 word; } u = {.word = c};
	f.middle += p.tag, f.high -= p.word, f.flag ^= 1, u.bytes[a % 8] ^= p.half, u.halves[b % 4]++;
	PUT(p.rest, AS(u64, f), f.middle, f.high, u.word, f.low)
	p.rest += a, *(struct Packed *)((u8 *)(o + 6) + b % 8) = p;
}
struct Point { f32 x, y, z; }; struct Mixed { i8 c; f16 h; i16 s; f64 d; _Bool b; };
NOINLINE struct Point cross(struct Point p, struct Point q) { return (struct Point){p.y*q.z - p.z*q.y, p.z*q.x - p.x*q.z, p.x*q.y - p.y*q.x}; }
NOINLINE struct Mixed mix(struct Mixed m, i8 c, u16 s, _Bool b, H4 v) { return (struct Mixed){m.c + c, m.h * v.z, m.s - s, m.d + v.x, m.b ^ b}; }
NOINLINE VECTOR(u32, 32) many(VECTOR(u32, 32) v, VECTOR(u32, 16) w, u32 k) { v[k % 32] += w[k % 16]; return v; }
KERNEL(structs_by_value) {
	struct Point p = cross((struct Point){FA, FB, FC}, (struct Point){i, 2, FA});
	struct Mixed m = mix((struct Mixed){a, HB, c, DA, a > b}, b, a >> 8, c & 1, AS(H4, c));
	VECTOR(u32, 32) v = many(many((u32)a, (u32)b, c), i, a);
	PUT(F(p.x), F(p.y), F(p.z), m.c, H(m.h), m.s, D(m.d), m.b, v[c % 32], v[31])
}
NOINLINE u64 sum_of(u32 count, ...) {
	__builtin_va_list list; u64 sum = 0;
	__builtin_va_start(list, count);
	while (count--) sum = sum * 3 + __builtin_va_arg(list, i32), sum += D(__builtin_va_arg(list, f64));
	__builtin_va_end(list);
	return sum;
}
KERNEL(variadic) { o[0] = sum_of(a % 4, (i32)a, DA, (i8)b, 1.5, (i32)c, DC); }
NOINLINE u32 on_stack(u32 count, u32 seed) {
#ifdef __OPTIMIZE__
	u32 v[count + 1];
#else
	u32 v[9]; // LLVM 22 takes the wave's stack pointer for the lane's address, which from this large a frame is out of bounds
#endif
	_Alignas(64) volatile u8 aligned[3] = {seed, 1, 2};
	for (u32 k = 0; k <= count; k++) v[k] = seed = seed * 5 + k;
	return v[seed % (count + 1)] + aligned[seed % 3] + (u64)aligned % 64;
}
KERNEL(dynamic_stack) { PUT(on_stack(a % 9, b), on_stack(n % 7, c)) }
NOINLINE u32 is_odd(u32 n);
NOINLINE u32 is_even(u32 n) { return n ? is_odd(n - 1) : 1; }
NOINLINE u32 is_odd(u32 n) { return n ? is_even(n - 1) : 0; }
KERNEL(tail_calls) { o[0] = a & 16 ? is_even(b % 9) : is_odd(c % 5) + 2; }

KERNEL(interpreter) {
	u32 stack[4] = {a, b, c, i}, top = 0;
	for (u32 pc = 0; pc < 12; pc++) switch (top = (top + 1) % 4, (pc & 1 ? in[pc] >> 9 : c >> 4 * pc) & 15) {
		case 0: stack[top] += stack[top ^ 1]; break;
		case 1: stack[top] *= 3; break;
		case 2: case 3: stack[top] >>= pc; break;
		case 4: pc += stack[top] & 1; break;
		case 5: stack[top] = -stack[top];
		case 6: top ^= 2; continue;
		case 7: stack[top] /= stack[0] | 1; break;
		case 8 ... 11: stack[top] ^= 1 << pc; break;
		case 12: if (stack[top] & 4) goto done;
	}
done:
	PUT(stack[0], stack[1], stack[2], stack[3])
}
INLINE i16 days(u32 month) {
	switch (month) { case 0: return 31; case 1: return -28; case 2: return 310; case 3: return 3; case 4: return 77; case 5: return 1000; case 7: return 9; case 8: return 11; }
	return -1;
}
INLINE f64 weight(u32 k) { switch (k) { case 10: return 0.1; case 11: return 2.5; case 12: return -7; case 13: return 1e100; case 14: return 3; } return 0; }
KERNEL(switch_tables) { PUT(days(a % 11), days(n % 9), D(weight(b % 7 + 9)), D(weight(n / 16)), "0123456789abcdef"[c & 15]) }
KERNEL(irreducible) {
	u32 x = a % 50, y = 0;
	if (b & 1) goto odd;
even:
	if (y += x, x < 3) goto out;
	x -= 2;
odd:
	if (y = y * 3 ^ x, x && c >> x & 1) { x--; goto odd; }
	goto even;
out:
	o[0] = y;
}

KERNEL(large_arrays) {
	u32 table[2500]; f64 grid[20][33]; u8 zeros[300] = {0};
	for (u32 k = 0; k < 25; k++) table[k * 101] = a >> k, grid[k % 20][k] = k * DB;
	zeros[a % 300] = b, table[2499] = c;
	PUT(table[b % 25 * 101], table[2424], table[2499 - (n & 1)], D(grid[c % 20][c % 20]), zeros[a % 300 ^ b & 1], zeros[299])
}
KERNEL(copies) {
	u8 bytes[80];
	__builtin_memset(bytes, a, sizeof bytes);
	__builtin_memcpy(bytes + b % 8, (const u8 *)in + a % 99, c % 40);
	__builtin_memmove(bytes + a % 16, bytes + 8, b % 33);
	__builtin_memcpy((u8 *)o + 1, bytes, sizeof bytes);
	__builtin_memset(o + 11, c, a % 8);
}
KERNEL(scalar_spills) {
	u64 v[64], sum = a;
	_Pragma("unroll") for (u32 k = 0; k < 64; k++) v[k] = in[n + 3 * k] * (k + n);
	for (u32 round = 0; round < n % 3; round++) {
		_Pragma("unroll") for (u32 k = 0; k < 64; k++) sum = sum << 1 ^ (v[k] += v[63 - k]);
		if (sum & 1) sum += is_even(b & 1);
	}
	o[0] = sum;
}

typedef unsigned __int128 u128; typedef __int128 i128;
KERNEL(huge_integers) {
	u128 x = (u128)a << 64 | b, q = x / (c | 1), s = (i128)x >> c % 128, p = x * x;
	_BitInt(37) odd = (_BitInt(37))a * (_BitInt(37))b; unsigned _BitInt(100) big = x << 7 | c;
	PUT(q, q >> 64, s, s >> 64, p >> 64, (i128)x < (i128)p, odd >> 3, big * big >> 50, D(x), F((i128)s), __builtin_clzg(x, 128), __builtin_popcountg(p))
}
KERNEL(hashes) {
	u32 crc = ~0, w = a, x = b, y = c, z = i; u64 fnv = 0xcbf29ce484222325; u32 s1 = 1, s2 = 0;
	for (u32 k = 0; k < 8; k++) {
		u8 byte = a >> 8 * k;
		crc ^= byte, fnv = (fnv ^ byte) * 0x100000001b3, s1 = (s1 + byte) % 65521, s2 = (s2 + s1) % 65521;
		for (u32 j = 0; j < 8; j++) crc = crc >> 1 ^ 0xedb88320 & -(crc & 1);
		w += x, z = __builtin_rotateleft32(z ^ w, 16), y += z, x = __builtin_rotateleft32(x ^ y, 12), w += x & y ^ x & z ^ y & z, z ^= w & x | ~w & y;
	}
	PUT(crc, fnv, s2 << 16 | s1, w, x, y, z, __builtin_bswap16(a), __builtin_ffsl(b), (u32)a + (u64)(u32)b + 1 >> 1, (i32)a % 1024, (a > b) - (a < b))
}

// The ways of libm: reduce the argument, evaluate a polynomial, and put the exponent back.
KERNEL(exponentials) {
	f32 x = (i16)a / 256.f, k = __builtin_rintf(x * 0x1.715476p0f), r = __builtin_fmaf(k, -0x1.7f7d1cp-20f, __builtin_fmaf(k, -0x1.62e4p-1f, x)), p = 1 / 720.f;
	_Pragma("unroll") for (u32 j = 0; j < 6; j++) p = __builtin_fmaf(p, r, (f32[]){1 / 120.f, 1 / 24.f, 1 / 6.f, 0.5f, 1, 1}[j]);
	int e; f64 m = __builtin_frexp(__builtin_isnormal(DB) ? __builtin_fabs(DB) : 3, &e), s = (m - 1) / (m + 1), series = 0;
	for (u32 j = 15; j < 16; j -= 2) series = __builtin_fma(series, s * s, 2. / j);
	f64 t = __builtin_isfinite(DC) ? DC * 0.15915494309189535 : 0, high = DA * DB;
	PUT(F(__builtin_ldexpf(p, k)), D(e * 0.6931471805599453 + s * series), D(__builtin_fmin(t - __builtin_floor(t), 0x1.fffffffffffffp-1)), D(__builtin_fma(DA, DB, -high)),
		F(__builtin_sqrtf(FA * FA + FB * FB)), D(1 / __builtin_sqrt(DC)), __builtin_lrintf(x), __builtin_lround(x * 1e9), __builtin_signbit(DA) != 0, __builtin_issubnormal(FA), __builtin_iszero(HA))
}
KERNEL(complex_numbers) {
	_Complex float z = __builtin_complex(FA, FB) + __builtin_complex(FC, 1.f) * 2; _Complex int w = (i16)a + (i8)b * 1i;
	w *= w, z = ~z;
	PUT(F(__real__ z), F(__imag__ z), __real__ w, __imag__ w)
}

KERNEL(lds_tiles) {
	SHARED f32 tile[8][13]; SHARED H4 halves[GROUP]; SHARED struct Packed odd[GROUP]; SHARED f64 far[64 * GROUP]; SHARED W3 triples[GROUP];
	tile[local % 8][local / 8] = (i8)a, halves[local] = AS(H4, b), odd[local] = (struct Packed){a, b, c, a ^ b}, triples[local].x = a, triples[local].y = b, triples[local].z = c;
	far[local] = DA, far[local + 64 * 40] = DB;
	BARRIER();
	f32 sum = 0; u32 other = c % size;
	for (u32 k = 0; k < 8; k++) sum += tile[k][local / 8] * tile[7 - k][0];
	H4 picked = {((SHARED_POINTER f16 *)halves)[other * 4 + 1], ((SHARED_POINTER f16 *)halves)[local * 4 + 2], 0, 1};
	PUT(F(sum), HS(picked), odd[other].word, odd[other].rest, D(far[other] - far[other + 64 * 40]), triples[other].x ^ triples[other].y + triples[other].z)
}
KERNEL(lds_padding) {
	SHARED struct Mixed mixed[GROUP]; SHARED struct Fields fields[GROUP];
	struct Mixed m;
	m.c = a, m.h = HB, m.s = c, m.d = DA, m.b = a > b;
	mixed[local] = m, fields[local].middle = a, fields[local].high = b;
	BARRIER();
	m = mixed[c % size];
	PUT(m.c, H(m.h), m.s, D(m.d), m.b, fields[a % size].middle, fields[b % size].high)
}
KERNEL(other_atomics) {
	SHARED f32 f[2]; SHARED f64 d[2]; SHARED u16 h[2]; SHARED u32 bins[8];
	if (local < 8) f[local / 4] = d[local / 4] = h[local / 4] = bins[local] = 0;
	BARRIER();
	f32 x = (i16)a | 1;
	__atomic_fetch_max(f, x, __ATOMIC_RELAXED), __atomic_fetch_min(f + 1, x, __ATOMIC_RELAXED), __atomic_fetch_add(d, x, __ATOMIC_RELAXED), __atomic_fetch_max(d + 1, x, __ATOMIC_RELAXED);
	__atomic_fetch_add(h + b % 2, a, __ATOMIC_RELAXED), __atomic_fetch_add(bins + a % 8, 1, __ATOMIC_RELAXED);
	__atomic_fetch_max((f32 *)out, x, __ATOMIC_RELAXED), __atomic_fetch_min((f64 *)out + 1, x, __ATOMIC_RELAXED), __atomic_fetch_max((i16 *)(out + 2) + 1, b, __ATOMIC_ACQ_REL);
	__atomic_fetch_add((u32 *)(out + 3), 1, __ATOMIC_RELAXED), __atomic_fetch_min((i64 *)out + 4, c, __ATOMIC_RELAXED);
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	BARRIER();
	o[5] = F(f[0]) << 32 | F(f[1]), o[6] = D(d[0]), o[7] = D(d[1]), o[8] = h[0] << 16 | h[1], o[9] = bins[b % 8];
	o[10] = a, __atomic_fetch_nand(o + 10, b, __ATOMIC_RELAXED), __builtin_nontemporal_store(__builtin_nontemporal_load(in + b % 99), o + 11);
}
