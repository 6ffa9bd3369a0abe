package object

import (
	"fmt"
	"math"

	"github.com/tinylib/msgp/msgp"
)

// msgpackSource reads MessagePack. It never trusts a count: memory grows only with the values that are there.
type msgpackSource struct {
	rest []byte
	size int
	// strings has each text once, boxed, since keys and enumerations repeat for every argument.
	strings map[string]any
}

func (s *msgpackSource) errorf(format string, args ...any) *MetadataError {
	return &MetadataError{Reason: fmt.Sprintf(format, args...) + fmt.Sprintf(" (at byte %d)", s.size-len(s.rest))}
}

// advance moves on to rest, unless reading up to there has failed.
func (s *msgpackSource) advance(rest []byte, err error) error {
	if err != nil {
		return s.errorf("%v", err)
	}
	s.rest = rest
	return nil
}

func (s *msgpackSource) peek() (isMapping, isList bool) {
	t := msgp.NextType(s.rest)
	return t == msgp.MapType, t == msgp.ArrayType
}

func (s *msgpackSource) mapping(each func(key any) error) error {
	size, rest, err := msgp.ReadMapHeaderBytes(s.rest)
	for err = s.advance(rest, err); err == nil && size > 0; size-- {
		var key any
		if key, err = s.scalar(); err != nil {
			break
		}
		switch key.(type) {
		case string, int64:
			err = each(key)
		default:
			err = s.errorf("%s cannot be a key", describe(key))
		}
	}
	return err
}

func (s *msgpackSource) list(each func() error) error {
	size, rest, err := msgp.ReadArrayHeaderBytes(s.rest)
	for err = s.advance(rest, err); err == nil && size > 0; size-- {
		err = each()
	}
	return err
}

func (s *msgpackSource) text() (string, error) {
	v, err := s.scalar()
	text, ok := v.(string)
	if err == nil && !ok {
		err = s.errorf("expected a string, not %s", describe(v))
	}
	return text, err
}

func (s *msgpackSource) scalar() (v any, err error) {
	var rest []byte
	switch t := msgp.NextType(s.rest); t {
	case msgp.StrType:
		var text []byte
		text, rest, err = msgp.ReadStringZC(s.rest)
		v = s.intern(text)
	case msgp.UintType:
		var n uint64
		if n, rest, err = msgp.ReadUint64Bytes(s.rest); n > math.MaxInt64 {
			v = n
		} else {
			v = int64(n)
		}
	case msgp.Float32Type, msgp.Float64Type:
		v, rest, err = msgp.ReadFloat64Bytes(s.rest)
	case msgp.IntType, msgp.BoolType, msgp.NilType, msgp.BinType:
		v, rest, err = msgp.ReadIntfBytes(s.rest)
	default:
		if len(s.rest) == 0 {
			return nil, s.errorf("it ends too early")
		}
		return nil, s.errorf("expected a number, a string, true or false, not a value of type %v", t)
	}
	return v, s.advance(rest, err)
}

func (s *msgpackSource) intern(text []byte) any {
	const most = 1024
	v, ok := s.strings[string(text)]
	if ok {
		return v
	}
	if s.strings == nil {
		s.strings = map[string]any{}
	}
	own := string(text)
	if v = own; len(s.strings) < most {
		s.strings[own] = v
	}
	return v
}

// msgpackSink writes MessagePack with the choices of LLVM's writer.
type msgpackSink struct{ data []byte }

func (s *msgpackSink) beginMapping(size int) { s.data = msgp.AppendMapHeader(s.data, uint32(size)) }
func (s *msgpackSink) beginList(size int, _ bool) {
	s.data = msgp.AppendArrayHeader(s.data, uint32(size))
}
func (s *msgpackSink) end()              {}
func (s *msgpackSink) key(name string)   { s.text(name) }
func (s *msgpackSink) numberKey(n int64) { s.integer(n) }
func (s *msgpackSink) text(text string)  { s.data = msgp.AppendString(s.data, text) }

func (s *msgpackSink) integer(n int64) {
	if n < 0 {
		s.data = msgp.AppendInt64(s.data, n)
		return
	}
	s.data = msgp.AppendUint64(s.data, uint64(n))
}

func (s *msgpackSink) scalar(value any) bool {
	switch v := value.(type) {
	case nil:
		s.data = msgp.AppendNil(s.data)
	case string:
		s.text(v)
	case bool:
		s.data = msgp.AppendBool(s.data, v)
	case uint64:
		s.data = msgp.AppendUint64(s.data, v)
	case []byte:
		s.data = msgp.AppendBytes(s.data, v)
	case float64:
		// LLVM rounds every number in this range; one that it would change keeps all its bits here.
		const smallestNormal = 0x1p-126
		if size := math.Abs(v); size >= smallestNormal && size <= math.MaxFloat32 && float64(float32(v)) == v {
			s.data = msgp.AppendFloat32(s.data, float32(v))
		} else {
			s.data = msgp.AppendFloat64(s.data, v)
		}
	default:
		return false
	}
	return true
}
