package doccheck

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/amdgpu/amdgpu/internal/llvmtest"
)

// goCommand stands in for the go command, with the programs under examples already built.
const goCommand = `set -o pipefail
go() {
	local program=${2##*/examples/}
	case $1 in
	run) "$program" "${@:3}" ;;
	install) command -v "${program%@latest}" >/dev/null ;;
	*) return 1 ;;
	esac
}
`

// TestConsoleBlocksRun runs the commands of each page in order, in one empty directory. Each has to succeed, and to
// print what the page shows under it, if it shows anything.
func TestConsoleBlocksRun(t *testing.T) {
	bash := llvmtest.Tool(t, "bash")
	programs := t.TempDir()
	build := exec.CommandContext(t.Context(), "go", "build", "-o", programs, "../../examples/...")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	t.Setenv("PATH", programs+string(filepath.ListSeparator)+os.Getenv("PATH"))

	commands := 0
	for page, text := range files(t, ".md") {
		var transcript string
		for _, block := range regexp.MustCompile("(?s)```console(\n.*?)\n```").FindAllStringSubmatch(text, -1) {
			transcript += block[1]
		}
		steps := strings.Split(transcript, "\n$ ")[1:]
		if commands += len(steps); len(steps) > 0 {
			t.Run(page, func(t *testing.T) { runSteps(t, bash, steps) })
		}
	}
	if commands == 0 {
		t.Error("no page has a console block")
	}
}

func runSteps(t *testing.T, bash string, steps []string) {
	dir := t.TempDir()
	for _, step := range steps {
		line, want, _ := strings.Cut(step, "\n")
		if strings.Contains(line, "librocrand") {
			_, err := llvmtest.RocRAND()
			llvmtest.Check(t, err)
		}
		for _, tool := range regexp.MustCompile(`[\w.-]+-(14|22)\b`).FindAllString(line, -1) {
			llvmtest.Tool(t, tool)
		}
		command := exec.CommandContext(t.Context(), bash, "-c", goCommand+line)
		command.Dir = dir
		got, err := command.CombinedOutput()
		if err != nil || want != "" && squeezed(string(got)) != squeezed(want) {
			t.Errorf("%s: %v; it prints\n%.2000s\nand the page has\n%s", line, err, got, want)
		}
	}
}
