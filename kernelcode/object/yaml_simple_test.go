package object

import (
	"fmt"
	"testing"
)

var simpleTexts = []string{
	"---\namdhsa.kernels:\n  - .args:\n      - .name: !str n\n        .size: 8\n      - {}\n    .language:  OpenCL C\n    .type: 'it''s*'\n" +
		"amdhsa.target: amdgcn-amd-amdhsa--gfx90a:xnack-\namdhsa.version:\n- 1\n- -2\n...\n",
	"{ a: [1, 0x2, b c,], \"k\": {3: x}\n  Kernels:\n  - { Name: k }\n  - { Name: l } }",
	"a:\r\n  b:\r\n  c: []  # note\r\nd:\r\n  - - 1.5\r\n    -\r\n  - true\r\ne:",
}

// simpleAgrees fails unless the short way declines, or gives what the parser does.
func simpleAgrees(t *testing.T, text string) (taken bool) {
	standard, err := standardYAML(text, new(tally))
	if err != nil {
		return false
	}
	short := newSimpleYAML(string(standard))
	got, err := decoder{in: short, read: new(tally)}.unknownMapping(0)
	if err != nil || !short.atEnd() {
		return false
	}
	in, err := parseYAML(standard)
	if err != nil {
		t.Fatalf("the short way takes %q, which the parser refuses: %v", standard, err)
	}
	want, err := decoder{in: in, read: new(tally)}.unknownMapping(0)
	if err != nil || fmt.Sprintf("%#v", got) != fmt.Sprintf("%#v", want) {
		t.Fatalf("%q gives %#v, and the parser %#v, %v", standard, got, want, err)
	}
	return true
}

func TestSimpleYAMLAgreesWithTheParser(t *testing.T) {
	for _, text := range simpleTexts {
		if !simpleAgrees(t, text) {
			t.Errorf("%q is declined", text)
		}
		for at := range text {
			simpleAgrees(t, text[:at])
			simpleAgrees(t, text[:at]+text[at+1:])
			for _, extra := range []string{" ", "\n", "\t", "- ", ": ", ":", ",", "'", "\"", "[", "#", "é", "? ", "&a ", "!str ", "\n---\n", "\n...\n", "|"} {
				simpleAgrees(t, text[:at]+extra+text[at:])
			}
		}
	}
}

func FuzzSimpleYAML(f *testing.F) {
	for _, text := range simpleTexts {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) { simpleAgrees(t, text) })
}
