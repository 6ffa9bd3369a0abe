package object

import "strings"

// PALMetadataNote returns the note for the YAML of an .amdgpu_pal_metadata block. It checks no keys:
// [Note.Metadata] has them all in Extra. An error is a [*MetadataError].
func PALMetadataNote(text string) (Note, error) {
	document, err := readYAML(text, new(tally), func(in valueSource, read *tally) (any, error) {
		return decoder{in: palSource{in}, read: read}.unknownMapping(-1) // depths count from the values of its keys
	})
	if err != nil {
		return Note{}, err
	}
	var sink msgpackSink
	e := encoder{out: &sink}
	e.unknown(document, -1)
	return Note{Name: owner, Type: noteMetadata, Data: sink.data}, e.err
}

// isPAL reports whether m has nothing for HSA, whose required keys it must not gain.
func (m *Metadata) isPAL() bool {
	return m.Extra["amdpal.pipelines"] != nil && m.Version == [2]int{} && m.Target == "" && len(m.Printf)+len(m.Kernels) == 0
}

// palSource reads a key like '0x2e12 (COMPUTE_PGM_RSRC1)' as the register's number.
type palSource struct{ valueSource }

func (s palSource) mapping(each func(key any) error) error {
	return s.valueSource.mapping(func(key any) error {
		text, _ := key.(string)
		digits, _, _ := strings.Cut(text, " (")
		if register, ok := parseInteger(digits).(int64); ok {
			key = register
		}
		return each(key)
	})
}
