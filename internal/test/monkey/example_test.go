package monkey_test

import (
	"fmt"
	"strings"

	"github.com/amdgpu/amdgpu/internal/test/monkey"
)

func ExampleMonkey() {
	m, r := monkey.New(monkey.Script(1, 5)), strings.NewReader("text")
	m.Note(r, int64(-1), 0)
	m.Play(r)
	fmt.Println(len(m.Calls), "calls")
	// Output: 5 calls
}
