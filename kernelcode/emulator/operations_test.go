package emulator_test

import (
	"go/constant"
	"go/token"
	"go/types"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/amdgpu/amdgpu/kernelcode/emulator"
)

// TestOperations runs the cases of testdata/operations.txt, which are what the C kernels do not reach.
func TestOperations(t *testing.T) {
	shorthand := regexp.MustCompile(`\b([vs])(\d+)=(\S+)`)
	for n, line := range strings.Split(string(readFile(t, "testdata/operations.txt")), "\n") {
		if line == "" || line[0] == '#' {
			continue
		}
		columns := strings.Split(line, " | ")
		body := getBuffer + shorthand.ReplaceAllString(columns[1], "${1}_mov_b32 $1$2, $3;")
		for _, name := range strings.Fields(columns[0]) {
			t.Run(strconv.Itoa(n+1)+"/"+name, func(t *testing.T) {
				target := parseTarget(t, "gfx"+name)
				got, err := runBody(t, target, body+storeV1(target), emulator.Launch{Skip: emulator.CheckHazards})
				if err != nil {
					t.Fatalf("%s: %v", columns[1], err)
				}
				for lane, want := range expectations(t, columns[2], target.WaveSize()) {
					if got[lane] != want {
						t.Fatalf("%s: lane %d has %#x, want %#x", columns[1], lane, got[lane], want)
					}
				}
			})
		}
	}
}

// expectations reads a Go expression of the lane i, or a list of LANE:VALUE.
func expectations(t *testing.T, text string, lanes int) map[int]uint32 {
	eval := func(expression string) uint32 {
		v, err := types.Eval(token.NewFileSet(), nil, token.NoPos, expression)
		if err != nil {
			t.Fatal(err)
		}
		n, _ := constant.Int64Val(v.Value)
		return uint32(n)
	}
	want := map[int]uint32{}
	if strings.Contains(text, ":") {
		for _, pair := range strings.Fields(text) {
			lane, value, _ := strings.Cut(pair, ":")
			want[int(eval(lane))] = eval(value)
		}
		return want
	}
	for lane := range lanes {
		want[lane] = eval(strings.ReplaceAll(text, "i", strconv.Itoa(lane)))
	}
	return want
}
