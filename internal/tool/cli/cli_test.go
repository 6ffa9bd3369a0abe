package cli

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"
	"time"
)

func TestStatus(t *testing.T) {
	for _, c := range []struct {
		err     error
		status  int
		message string
	}{
		{nil, 0, ""},
		{flag.ErrHelp, 0, ""},
		{ErrReported, 1, ""},
		{errors.New("bad"), 1, "cmd: error: bad\n"},
		{errors.New("\x1b[2J\r\xff\n\tgröße"), 1, "cmd: error: \\x1b[2J\\r\\xff\n\tgröße\n"},
		{Usagef("no %s", "file"), 2, "cmd: error: no file (see -h)\n"},
		{fmt.Errorf("write: %w", syscall.EPIPE), 141, ""},
	} {
		var stderr strings.Builder
		if status := Status("cmd", &stderr, c.err); status != c.status || stderr.String() != c.message {
			t.Errorf("%v: status %d, %q", c.err, status, &stderr)
		}
	}
}

func TestParse(t *testing.T) {
	var flags flag.FlagSet
	n := flags.Int("n", 0, "a number")
	others, err := Parse(&flags, []string{"a", "--n", "3", "b", "--", "-n"}, "", io.Discard)
	if err != nil || *n != 3 || !slices.Equal(others, []string{"a", "b", "-n"}) {
		t.Errorf("got %q, %d, %v", others, *n, err)
	}
	var help strings.Builder
	_, err = Parse(&flags, []string{"-h"}, "usage", &help)
	if !errors.Is(err, flag.ErrHelp) || !strings.HasPrefix(help.String(), "usage\n  -n int") {
		t.Errorf("got %q, %v", &help, err)
	}
}

func TestUnreadableInput(t *testing.T) {
	for want, r := range map[string]io.Reader{
		"larger than the limit of 1 MiB": strings.NewReader(strings.Repeat(" ", 1<<20+1)),
		"<stdin>:1:4: a zero byte":       strings.NewReader("\xff\xfes\x00"),
		"broken":                         iotest.ErrReader(errors.New("broken")),
	} {
		if _, _, err := ReadText("-", r, 1<<20); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestFailedWriteLeavesTheFile(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "out")
	if err := WriteBytes(path, nil, []byte("old")); err != nil {
		t.Fatal(err)
	}
	err := Write(path, nil, func(w io.Writer) error {
		fmt.Fprint(w, "new")
		return ErrReported
	})
	_, content, _ := Read(path, nil, 10)
	if entries, _ := os.ReadDir(dir); !errors.Is(err, ErrReported) || content != "old" || len(entries) != 1 {
		t.Errorf("got %v, %q and %d files", err, content, len(entries))
	}
	if RefuseOverwrite(path, "-", dir+"/./out") == nil || RefuseOverwrite(path+"2", path) != nil {
		t.Error("RefuseOverwrite does not tell the input from another file")
	}
}

func TestAReadOnlyFileIsNotReplaced(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	if err := os.WriteFile(path, []byte("old"), 0o444); err != nil {
		t.Fatal(err)
	}
	err := WriteBytes(path, nil, []byte("new"))
	if _, content, _ := Read(path, nil, 10); err == nil || !strings.Contains(err.Error(), "read-only") || content != "old" {
		t.Errorf("got %v and %q", err, content)
	}
}

func TestProgress(t *testing.T) {
	var terminal strings.Builder
	for _, p := range []*Progress{
		NewProgress(&terminal, "not a terminal"),
		{terminal: &terminal, label: "early", next: time.Now().Add(time.Hour)},
		{terminal: &terminal, label: "a"},
	} {
		p.Update(1, 4)
		p.Clear()
	}
	if got := terminal.String(); got != "\ra: 25%\r      \r" {
		t.Errorf("got %q", got)
	}
}

func TestSpool(t *testing.T) {
	text := strings.Repeat("0123456", firstChunk/2)
	for _, size := range []int{0, 1, firstChunk, firstChunk + 1, len(text)} {
		if _, got, err := Read("-", iotest.HalfReader(strings.NewReader(text[:size])), int64(size)); err != nil || got != text[:size] {
			t.Errorf("%d bytes come back as %d, %v", size, len(got), err)
		}
	}
	r, err := Input{Reader: strings.NewReader(text)}.Spool(1 << 30)
	got := make([]byte, 2*firstChunk)
	if _, readErr := r.ReadAt(got, 5); errors.Join(err, readErr) != nil || string(got) != text[5:][:len(got)] {
		t.Errorf("reading across chunks gives %v, %v or other bytes", err, readErr)
	}
}

// openFile returns a new file that has the text, and stands at its end.
func openFile(t *testing.T, text string) *os.File {
	t.Helper()
	f, err := os.Create(filepath.Join(t.TempDir(), "file"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = f.Close() })
	fmt.Fprint(f, text)
	return f
}

func TestAFileAsStdin(t *testing.T) {
	f, stdin := openFile(t, "head, rest"), os.Stdin
	_, seekErr := f.Seek(int64(len("head, ")), io.SeekStart)
	if _, got, err := Read("-", f, 4); errors.Join(seekErr, err) != nil || got != "rest" {
		t.Errorf("got %q, %v", got, err)
	}
	if _, _, err := Read(f.Name(), nil, 4); !strings.Contains(fmt.Sprint(err), "larger than the limit") {
		t.Errorf("got %v", err)
	}
	os.Stdin = f
	defer func() { os.Stdin = stdin }()
	if RefuseOverwrite(f.Name(), "-") == nil {
		t.Error("the output may overwrite it")
	}
}

func TestStdoutUnderAnotherNameIsNotReplaced(t *testing.T) {
	f := openFile(t, "a")
	err := WriteBytes(f.Name(), f, []byte("b"))
	fmt.Fprint(f, "c")
	if got, _ := os.ReadFile(f.Name()); err != nil || string(got) != "abc" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestALinkToANewFileStaysALink(t *testing.T) {
	dir := t.TempDir()
	if err := os.Symlink("new", filepath.Join(dir, "link")); err != nil {
		t.Skip(err)
	}
	err := WriteBytes(filepath.Join(dir, "link"), nil, []byte("a"))
	if got, _ := os.ReadFile(filepath.Join(dir, "new")); err != nil || string(got) != "a" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestTheFirstBytesCanRefuseAPipe(t *testing.T) {
	var huge [64]byte
	copy(huge[:], "\x7fELF\x02\x01\x01")
	huge[40+4] = 1 // the sections' headers are at 4 GiB
	for start, want := range map[[64]byte]string{{}: "unknown format", huge: "limit of 1024 MiB"} {
		pipe := io.MultiReader(bytes.NewReader(start[:]), iotest.ErrReader(errors.New("it reads on")))
		if _, _, err := ReadObjects("-", pipe, 1<<30); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
