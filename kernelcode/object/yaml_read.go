package object

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/amdgpu/amdgpu/internal/text/source"
)

// yamlSource reads YAML with the types that LLVM gives its scalars.
type yamlSource struct {
	next *yaml.Node
	// last is the node that an error is about.
	last *yaml.Node
}

// readYAML hands the values of a text to decode. It tries the short way first, and trusts it with a result or with
// a limit. Any other fault is for the parser to find and to place.
func readYAML[T any](text string, read *tally, decode func(valueSource, *tally) (T, error)) (result T, err error) {
	if err := read.addBytes(len(text)); err != nil {
		return result, err
	}
	standard, err := standardYAML(source.TrimBOM(text), read)
	if err != nil {
		return result, err
	}
	before, short := *read, newSimpleYAML(string(standard))
	if again := *short; read.tokens > maxItems {
		again.isRough = true
		if err := countFirst(before, &again, decode); err != nil {
			return result, err
		}
	}
	if quick, err := decode(short, read); err == nil && short.atEnd() || errors.Is(err, ErrLimit) {
		return quick, err
	}
	*read = before
	in, err := parseYAML(standard)
	if err != nil {
		return result, err
	}
	return decode(in, read)
}

func parseYAML(standard []byte) (*yamlSource, error) {
	var document yaml.Node
	if err := yaml.Unmarshal(standard, &document); err != nil {
		e := &MetadataError{Reason: strings.TrimPrefix(err.Error(), "yaml: ")}
		if n, _ := fmt.Sscanf(e.Reason, "line %d:", &e.Line); n == 1 {
			_, e.Reason, _ = strings.Cut(e.Reason, ": ")
		}
		e.pastLimit = strings.HasPrefix(e.Reason, "exceeded max depth") // the parser's own limit is far above maxDepth
		return nil, e
	}
	if len(document.Content) == 0 {
		return nil, &MetadataError{Reason: "it is empty"}
	}
	return &yamlSource{next: document.Content[0]}, nil
}

func (s *yamlSource) errorf(format string, args ...any) *MetadataError {
	at := s.last
	if at == nil {
		at = s.next
	}
	return &MetadataError{Line: at.Line, Column: at.Column, Reason: fmt.Sprintf(format, args...)}
}

func (s *yamlSource) peek() (isMapping, isList bool) {
	return s.next.Kind == yaml.MappingNode, s.next.Kind == yaml.SequenceNode
}

// take returns the next node, which must be of the kind. A key with no value has an empty list or mapping.
func (s *yamlSource) take(kind yaml.Kind, name string) (*yaml.Node, error) {
	n := s.next
	s.last = n
	switch {
	case n.Kind == yaml.AliasNode:
		return nil, s.errorf("aliases such as *%s are not supported", n.Value)
	case n.Kind != kind && (n.Kind != yaml.ScalarNode || n.Value != "" || n.Style != 0):
		return nil, s.errorf("expected %s", name)
	}
	return n, nil
}

func (s *yamlSource) mapping(each func(key any) error) error {
	n, err := s.take(yaml.MappingNode, "a mapping of keys to values")
	for i := 0; err == nil && i+1 < len(n.Content); i += 2 {
		s.next = n.Content[i]
		var name string
		if name, err = s.text(); err != nil {
			break
		}
		var key any = name
		if number, ok := parseInteger(name).(int64); ok && s.next.Style == 0 {
			key = number
		}
		s.next = n.Content[i+1]
		err = each(key)
	}
	s.last = n
	return err
}

func (s *yamlSource) list(each func() error) error {
	n, err := s.take(yaml.SequenceNode, "a list")
	for i := 0; err == nil && i < len(n.Content); i++ {
		s.next = n.Content[i]
		err = each()
	}
	s.last = n
	return err
}

func (s *yamlSource) text() (string, error) {
	n, err := s.take(yaml.ScalarNode, "a single value")
	if err != nil {
		return "", err
	}
	return n.Value, nil
}

func (s *yamlSource) scalar() (any, error) {
	text, err := s.text()
	if err != nil {
		return nil, err
	}
	if s.last.Style&yaml.TaggedStyle == 0 {
		return untagged(text), nil
	}
	var v any
	switch strings.TrimLeft(s.last.Tag, "!") {
	case "str":
		v = text
	case "nil", "null":
		return nil, nil
	case "int":
		v = parseInteger(text)
	case "bool":
		v = parseBool(text)
	case "float":
		v = parseFloat(text)
	case "binary":
		if data, err := base64.StdEncoding.DecodeString(text); err == nil {
			v = data
		}
	}
	if v == nil {
		return nil, s.errorf("%.40q is no %s", text, s.last.Tag)
	}
	return v, nil
}

// untagged returns the value of a scalar without a tag. In LLVM quotes make no difference to it.
func untagged(text string) any {
	if text == "true" || text == "false" {
		return text == "true"
	}
	for _, parse := range [...]func(string) any{parseInteger, parseFloat} {
		if v := parse(text); v != nil {
			return v
		}
	}
	return text
}

// The parsers of scalars return nil for text of another type.

func parseInteger(text string) any {
	digits := strings.TrimPrefix(text, "-")
	if digits == "" || digits[0] < '0' || digits[0] > '9' || strings.Contains(digits, "_") {
		return nil
	}
	if n, err := strconv.ParseInt(text, 0, 64); err == nil {
		return n
	}
	if n, err := strconv.ParseUint(text, 0, 64); err == nil {
		return n
	}
	return nil
}

func parseBool(text string) any {
	switch text {
	case "true", "True", "TRUE", "y", "Y", "yes", "Yes", "YES", "on", "On", "ON":
		return true
	case "false", "False", "FALSE", "n", "N", "no", "No", "NO", "off", "Off", "OFF":
		return false
	}
	return nil
}

func parseFloat(text string) any {
	if text == "" || !strings.ContainsAny(text[:1], "+-.0123456789iInN") { // an error would cost an allocation
		return nil
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil || strings.Contains(text, "_") {
		return nil
	}
	if size := math.Abs(f); size >= 0x1p-126 && size <= math.MaxFloat32 {
		return float64(float32(f)) // as LLVM stores it
	}
	return f
}
