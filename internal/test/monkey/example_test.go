package monkey_test

import (
	"fmt"
	"strings"

	"github.com/amdgpu/amdgpu/internal/test/monkey"
)

func ExampleMonkey() {
	m, b := monkey.New(monkey.Script(1, 5)), new(strings.Builder)
	m.Note(b, "text", 8)
	m.Play(b)
	fmt.Println(len(m.Calls), "calls")
	// Output: 5 calls
}
