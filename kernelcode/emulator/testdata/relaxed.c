// Kernels for -ffast-math. Either every order of evaluation gives the same bits, or the kernel itself compares an
// approximation with a series.

#define X ((i8)a * 0.25f)
#define Y ((i8)b * 0.5f)
#define Z ((f32)(i8)c)
#define EXACT(x) (i64)((x) * 64)
INLINE f64 exponential(f64 x) { f64 sum = 1; for (int k = 40; k; k--) sum = 1 + sum * x / k; return sum; }
INLINE f64 sine(f64 x) { f64 sum = 1; for (int k = 24; k; k -= 2) sum = 1 - sum * x * x / (k * (k + 1)); return sum * x; }
INLINE u64 near(f64 x, f64 want, f64 tolerance) { return 2 + (__builtin_fabs(x - want) <= tolerance * (1 + __builtin_fabs(want))); }
#define EACH(f, ...) __builtin_elementwise_##f(__VA_ARGS__)

KERNEL(contractions) {
	f16 p = (i8)a >> 4, q = (i8)b >> 4; VECTOR(f16, 2) u = {p, q}, v = {q, 3}, w = u * v - u.yx;
	PUT(EXACT(X * Y + Z), EXACT(X * 3 - Y * Z), EXACT(X * Y + 10.5f), EXACT(X * 12.5f + Y), EXACT((f64)X * Y - Z), EXACT(p * q + p), EXACT((f32)p * q + Z),
		EXACT((f16)((f32)p * (f32)q + 2.f)), EXACT(w.x + 32.f * w.y), EXACT((f32)u.x * v.x + ((f32)u.y * v.y + Z)), EXACT(X + X + X - Y), EXACT(p * (f16)7 + (f16)9))
}
KERNEL(modifiers) {
	PUT(EXACT((X + Y) * 2), EXACT((X * Y) * 4), EXACT((X - Y) * 0.5f), EXACT(MIN(MAX(X * 0.125f + Y, 0), 1)), EXACT(MIN(MAX(X, Y), Z)), EXACT(MAX(MIN(X, Y), MIN(MAX(X, Y), Z))),
		EXACT(-__builtin_fabsf(X) * Y), EXACT(((f64)X + Y) * 2), EXACT(X - __builtin_floorf(X)), (i32)__builtin_floorf(X), (i32)__builtin_floorf(X + 0.5f), EXACT(X < Y ? -Z : __builtin_fabsf(Z)))
}
KERNEL(reciprocals) {
	f32 x = (u16)a + 1, y = (i16)b | 1; f16 h = (u8)c + 1;
	PUT(near(y / x * (f64)x, y, 1e-6), near((f64)y / x, (f32)(y / x), 1e-6), near(__builtin_sqrtf(x), __builtin_sqrt(x), 1e-6), near(1 / __builtin_sqrtf(x), 1 / __builtin_sqrt(x), 1e-6),
		near((f16)3 / h, 3. / h, 2e-3), near((f16)1 / EACH(sqrt, h), 1 / __builtin_sqrt(h), 2e-3), near(__builtin_fmodf((u8)a, 8), (u8)a % 8, 1e-6))
}
KERNEL(transcendentals) {
	f32 x = (i8)a / 40.f, e = exponential(x); f16 h = (i8)b / 64.f;
	PUT(near(__builtin_expf(x), e, 1e-5), near(__builtin_exp2f(x), exponential(x * 0.6931471805599453), 1e-5), near(__builtin_logf(e), x, 1e-5),
		near(__builtin_log2f(e), x * 1.4426950408889634, 1e-5), near(__builtin_log10f(e), x * 0.4342944819032518, 1e-5), near(__builtin_sinf(x), sine(x), 1e-5),
		near(__builtin_cosf(x), sine(1.5707963267948966 - x), 1e-5), near(__builtin_powf(e, 1.5f), exponential(1.5 * x), 1e-4), near(EACH(exp, h), exponential(h), 4e-3),
		near(EACH(sin, h), sine(h), 4e-3), near(EACH(log2, (f16)e), x * 1.4426950408889634, 4e-3), near(__builtin_powif(x, 3), (f64)x * x * x, 1e-5))
}
