package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/amdgpu/amdgpu/kernelcode/hsail/syntax"
	"github.com/amdgpu/amdgpu/kernelcode/object"
)

const module = `module &m:1:0:$full:$large:$default;
prog kernel &one(kernarg_u64 %out) {
	ld_kernarg_u64 $d0, [%out];
	st_global_u32 1, [$d0];
};
`

func call(stdin string, args ...string) (status int, stdout, stderr string) {
	var out, errs strings.Builder
	return run(args, strings.NewReader(stdin), &out, &errs), out.String(), errs.String()
}

func TestObject(t *testing.T) {
	for flag, want := range map[string]object.Version{"0": object.V5, "2": object.V2} {
		status, stdout, stderr := call(module, "-target", "gfx803", "-", "-code-object-version", flag, "-o", "-")
		f, err := object.Parse([]byte(stdout))
		if status != 0 || err != nil || f.Version != want {
			t.Errorf("version %s: status %d, %s, %v", flag, status, stderr, err)
		}
	}
}

func TestListing(t *testing.T) {
	status, stdout, stderr := call(module, "-target", "gfx1100", "-S", "-")
	if status != 0 || !strings.Contains(stdout, "global_store_b32") || !strings.Contains(stdout, ":4\n") {
		t.Errorf("status %d, %s, listing:\n%s", status, stderr, stdout)
	}
}

func TestFaultsLeaveFilesAlone(t *testing.T) {
	dir := t.TempDir()
	in, out := filepath.Join(dir, "k.hsail"), filepath.Join(dir, "k.hsaco")
	files := map[string]string{in: strings.Replace(module, "$d0]", "$s0]", 1), out: "earlier"}
	for name, text := range files {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct {
		args    []string
		status  int
		message string
	}{
		{[]string{"-target", "gfx90a", "-o", out, in}, 1, "k.hsail:4:20: a global address needs a register of 64 bits"},
		{[]string{"-target", "gfx90a", "-o", out, filepath.Join(dir, "none")}, 1, "none"},
		{[]string{"-target", "gfx600", "-o", out, in}, 1, "cannot be compiled for gfx600"},
		{[]string{"-target", "gfx90a", "-o", in, in}, 2, "k.hsail"},
		{[]string{"-target", "gfx9000", "-o", out, in}, 2, "gfx9000"},
		{[]string{"-target", "gfx90a", "-code-object-version", "258", "-o", out, in}, 2, "version 258"},
		{[]string{"-target", "gfx90a", in}, 2, "-o"},
		{[]string{"-target", "gfx90a", "-o", out}, 2, "one file"},
		{[]string{"-o", out, in}, 2, "-target is missing"},
	} {
		if status, stdout, stderr := call("", c.args...); status != c.status || stdout != "" || !strings.Contains(stderr, c.message) {
			t.Errorf("%q: status %d and %q, want %d and %q", c.args, status, stderr, c.status, c.message)
		}
	}
	for name, want := range files {
		if got, err := os.ReadFile(name); err != nil || string(got) != want {
			t.Errorf("%s has changed (%v)", name, err)
		}
	}
}

func TestLimitOfTheText(t *testing.T) {
	text := module + strings.Repeat(" ", syntax.MaxText()-len(module))
	for extra, want := range map[string]int{"": 0, " ": 1} {
		if status, _, stderr := call(text+extra, "-target", "gfx90a", "-S", "-"); status != want || strings.Contains(stderr, "limit of 16 MiB") != (want == 1) {
			t.Errorf("%d bytes: status %d: %s", len(text+extra), status, stderr)
		}
	}
}

func TestKeepsAnObjectOffTheTerminal(t *testing.T) {
	device, err := os.OpenFile("/dev/zero", os.O_WRONLY, 0) // any character device but the null one counts
	if err != nil {
		t.Skip(err)
	}
	defer device.Close() //nolint:errcheck // it keeps nothing
	var stderr strings.Builder
	if status := run([]string{"-target", "gfx90a", "-o", "-", "-"}, strings.NewReader(module), device, &stderr); status != 2 {
		t.Errorf("status %d: %s", status, &stderr)
	}
}

func TestHelp(t *testing.T) {
	if status, stdout, _ := call("", "-h"); status != 0 || !strings.Contains(stdout, "amdgpu-hsail -target gfx90a") {
		t.Errorf("status %d:\n%s", status, stdout)
	}
}
