// Calls, data and recursion make clang emit relocations, and descriptors that depend on later symbols.
#define KERNEL __attribute__((amdgpu_kernel)) void
#define APART __attribute__((noinline))

extern int imported(int), shared_count;
static int counters[4] = {1, 2, 3, 4};
const char *greeting = "a \"quoted\"\n\xff";
const double weights[3] = {0.1, -2, 1e300};
long zeros[100];
__attribute__((address_space(3), loader_uninitialized)) int tile[64];

APART static int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) * fibonacci(n - 2) + 1; }
APART __attribute__((weak)) int count(int x) { return counters[x & 3]++ + imported(x) + shared_count; }
int other_name(int) __attribute__((alias("count")));
int (*table[2])(int) = {count, fibonacci};

KERNEL direct(int *p, int n) {
  for (int i = 0; i < n; i++) p[i] = fibonacci(i) + tile[i] + weights[i] + greeting[i] + zeros[i];
}

int größe;
KERNEL indirect(int *p, int n) { p[0] = table[n](größe); }
