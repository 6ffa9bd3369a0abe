package mir

// Holder gives a public type a [Func] that only this module can reach. Embed it under a name that is not exported.
// D is the builder's type for a table or a variable.
type Holder[D any] struct {
	f     *Func
	owner Fragmenter[D]
}

// Hold returns a Holder of f, which owner writes.
func Hold[D any](f *Func, owner Fragmenter[D]) Holder[D] { return Holder[D]{f, owner} }

func (h *Holder[D]) held() *Holder[D] { return h }

// FuncOf returns the program of a kernel builder, which embeds a [Holder].
func FuncOf[D any](builder interface{ held() *Holder[D] }) *Func { return builder.held().f }

// FragmentOf ends a kernel builder, and returns its program as one that is to run within other code.
func FragmentOf[D any](builder interface{ held() *Holder[D] }) (Fragment[D], error) {
	return builder.held().owner.Fragment()
}

// A Fragmenter is a builder that can end without making a kernel.
type Fragmenter[D any] interface {
	Fragment() (Fragment[D], error)
}

// A Fragment is a lowered program without a prologue, all of whose lanes reach its end.
type Fragment[D any] struct {
	*Func
	// Data is what its entries of the kind [DataRef] refer to.
	Data []*D
}
