package fuzz

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/amdgpu/amdgpu/encoding"
	"github.com/amdgpu/amdgpu/encoding/asm"
)

// outOfRange returns r's text with one number replaced by the first power of two, or the first number below the
// negative of one, from which on the library refuses all, and what that number is. It returns "" if there is none.
func outOfRange(r encoding.Raw, dice *random) (refused, field string) {
	text := r.String()
	numbers := findNumbers(text)
	if len(numbers) == 0 {
		return "", ""
	}
	at := numbers[dice.below(len(numbers))]
	isNegative := !at.isRegister && dice.below(3) == 0
	const widest = 33
	for lo, hi := 0, widest+1; lo < hi; {
		width := (lo + hi) / 2
		n := int64(1) << width
		if isNegative {
			n = -n - 1
		}
		line := text[:at.start] + strconv.FormatInt(n, 10) + text[at.end:]
		if _, err := asm.ParseRaw(r.Target(), line); err != nil {
			refused, hi = line, width
		} else {
			lo = width + 1
		}
	}
	if at.isRegister {
		return refused, "register"
	}
	if name := openModifier.FindStringSubmatch(text[:at.start]); name != nil && !sourceModifier.MatchString(name[1]) {
		return refused, name[1]
	}
	return refused, "constant"
}

// changedOperand returns the number of the operand in which text first differs from r's. Modifiers count with the last.
func changedOperand(r encoding.Raw, text string) int {
	usual, same := r.String(), 0
	for same < min(len(usual), len(text)) && usual[same] == text[same] {
		same++
	}
	return strings.Count(text[:same], ", ")
}

var (
	openModifier   = regexp.MustCompile(` (\w+)(:[^ ]*|\([^)]*)$`)
	sourceModifier = regexp.MustCompile(`^(neg|abs|sext|lit|lit64)$`)
)

type numberAt struct {
	start, end int
	isRegister bool
}

// findNumbers returns the places of the integers in an instruction's text, and of the numbers of single registers.
func findNumbers(text string) (numbers []numberAt) {
	var end int
	for start := 0; start < len(text); start = end + 1 {
		for end = start; end < len(text) && isWordByte(text[end]); {
			end++
		}
		before, word, after := text[:start], text[start:end], text[end:]
		digits := strings.TrimLeft(word, "vsatmp")
		isInRange := strings.HasSuffix(before, "[") && strings.HasPrefix(after, ":") || strings.HasSuffix(before, ":") && strings.HasPrefix(after, "]")
		isFlag := word == "a16" && !strings.HasPrefix(after, ",")
		if _, err := strconv.ParseUint(digits, 0, 64); err != nil || isInRange || isFlag {
			continue
		}
		at := numberAt{end - len(digits), end, digits != word}
		if !at.isRegister && strings.HasSuffix(before, "-") {
			at.start--
		}
		numbers = append(numbers, at)
	}
	return numbers
}

func isWordByte(c byte) bool {
	return c == '_' || c == '.' || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
}
