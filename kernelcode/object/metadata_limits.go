package object

import (
	"errors"
	"fmt"
)

// maxMetadataSize is the size of the largest metadata that is read, as text or as the notes of one file, in bytes.
const maxMetadataSize = 64 << 20

// One byte of metadata can stand for a value that takes hundreds in memory. These limits keep
// any metadata to about the memory that a compiler's takes when it has maxMetadataSize.
const (
	maxKernels = 1 << 17
	// maxItems is for the arguments, the printf formats and the values of unknown keys together.
	maxItems = 1 << 20
	// maxYAMLTokens leaves out the colons and commas.
	maxYAMLTokens = 1 << 22
	// maxDepth is how deep the value of an unknown key may nest.
	maxDepth = 64
)

// tally is what has been read of one text, or of all the notes of one file.
type tally struct {
	bytes, kernels, items, tokens int
	// only says that the values are counted, and not kept.
	only bool
}

// count adds n to one of the counts of a tally, unless that takes it past its limit.
func count(total *int, n, limit int, what string) error {
	if n > limit-*total {
		return &MetadataError{Reason: fmt.Sprintf("it has more than the limit of %d %s", limit, what), pastLimit: true}
	}
	*total += n
	return nil
}

func (t *tally) addBytes(n int) error { return count(&t.bytes, n, maxMetadataSize, "bytes") }

func (t *tally) addKernel() error { return count(&t.kernels, 1, maxKernels, "kernels") }

func (t *tally) addToken() error { return count(&t.tokens, 1, maxYAMLTokens, "keys and values") }

func (t *tally) addItem() error {
	return count(&t.items, 1, maxItems, "arguments, printf formats and values of unknown keys")
}

// countFirst refuses a document that may be past a limit before its values are kept, which is most of the time.
func countFirst[T any](read tally, in valueSource, decode func(valueSource, *tally) (T, error)) error {
	read.only = true
	if _, err := decode(in, &read); errors.Is(err, ErrLimit) {
		return err
	}
	return nil
}

const tooDeepFormat = "values are nested more than %d deep"

// tooDeep returns the error for a value that nests beyond maxDepth.
func tooDeep(in valueSource) error {
	err := in.errorf(tooDeepFormat, maxDepth)
	err.pastLimit = true
	return err
}
