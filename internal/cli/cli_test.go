package cli

import (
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
