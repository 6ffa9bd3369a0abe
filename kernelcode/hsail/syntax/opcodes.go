package syntax

// typeSet has a bit for each group of types that the opcodes tell apart.
type typeSet uint32

const (
	tB1 typeSet = 1 << iota
	tB32
	tB64
	tB128
	tU8or16
	tS8or16
	tU32
	tU64
	tS32
	tS64
	tF16
	tF32
	tF64
	tU8x4
	tU16x2
	tOtherPackedU
	tPackedS
	tPackedF
	tHandle

	tBits      = tB32 | tB64
	tUnsigned  = tU32 | tU64
	tSigned    = tS32 | tS64
	tInt       = tUnsigned | tSigned
	tFloat     = tF16 | tF32 | tF64
	tPackedU   = tU8x4 | tU16x2 | tOtherPackedU
	tPackedInt = tPackedU | tPackedS
	tPacked    = tPackedInt | tPackedF
	tNumber    = tInt | tFloat
	tConvert   = tB1 | tU8or16 | tS8or16 | tNumber
	tMemory    = tU8or16 | tS8or16 | tNumber | tB128 | tHandle
)

func (s typeSet) has(t Type) bool {
	var group typeSet
	switch {
	case t.Kind >= Signal:
		group = tHandle
	case t == Type{Unsigned, 8, 4}:
		group = tU8x4
	case t == Type{Unsigned, 16, 2}:
		group = tU16x2
	case t.Lanes > 0:
		group = tOtherPackedU << (t.Kind - Unsigned)
	case t.Kind == Float:
		group = tF16 << (t.Bits / 32)
	case t.Kind == Bit && t.Bits != 8 && t.Bits != 16:
		group = tB1 << min(t.Bits/32, 3)
	case t.Kind == Unsigned:
		group = [...]typeSet{tU8or16, tU32, tU64}[t.Bits/32]
	case t.Kind == Signed:
		group = [...]typeSet{tS8or16, tS32, tS64}[t.Bits/32]
	}
	return s&group != 0
}

// modifierSet has a bit for each sort of modifier.
type modifierSet uint32

const (
	mFTZ modifierSet = 1 << iota
	mRounding
	mIntRounding
	mPacking
	mSaturate
	mSegment
	mVector
	mAlign
	mConst
	mEquiv
	mWidth
	mOrder
	mScope
	mNoNull
	mRelation
	mAtomic

	mExact = mFTZ | mRounding
)

// opcode says what can follow an opcode.
type opcode struct {
	// operands has a letter for each operand:
	//
	//	d  a register of the first type      D  a vector of them, if the mnemonic says so
	//	s  a value of the first type         V  a vector of them, likewise
	//	t  a value of the second type        W  a vector of them, likewise
	//	u  a u32    c  a b1    m  the condition of a cmov    a  an address    l  a label
	//	2  a constant up to 2    3  a constant up to 3
	//
	// It is "*" for the opcodes whose modifiers and operands are taken as they come.
	operands      string
	first, second typeSet
	modifiers     modifierSet
}

//nolint:gocyclo // a table, as a switch so that nothing is built at start-up
func lookupOpcode(name string) (op opcode, known bool) {
	switch name {
	case "abs", "neg":
		op = opcode{"ds", tSigned | tFloat | tPackedS | tPackedF, 0, mPacking}
	case "add", "sub", "mul":
		op = opcode{"dss", tNumber | tPacked, 0, mExact | mPacking | mSaturate}
	case "div":
		op = opcode{"dss", tNumber | tPackedF, 0, mExact | mPacking}
	case "borrow", "carry", "rem":
		op = opcode{"dss", tInt, 0, 0}
	case "max", "min":
		op = opcode{"dss", tNumber | tPacked, 0, mFTZ | mPacking}
	case "mulhi":
		op = opcode{"dss", tInt | tPackedInt, 0, mPacking}
	case "mad":
		op = opcode{"dsss", tNumber, 0, mExact}
	case "mad24", "mad24hi":
		op = opcode{"dsss", tU32 | tS32, 0, 0}
	case "mul24", "mul24hi":
		op = opcode{"dss", tU32 | tS32, 0, 0}
	case "shl", "shr":
		op = opcode{"dsu", tInt | tPackedInt, 0, 0}

	case "and", "or", "xor":
		op = opcode{"dss", tB1 | tBits, 0, 0}
	case "not":
		op = opcode{"ds", tB1 | tBits, 0, 0}
	case "popcount":
		op = opcode{"dt", tU32, tBits, 0}
	case "bitextract":
		op = opcode{"dsuu", tInt, 0, 0}
	case "bitinsert":
		op = opcode{"dssuu", tInt, 0, 0}
	case "bitmask":
		op = opcode{"duu", tBits, 0, 0}
	case "bitrev":
		op = opcode{"ds", tBits, 0, 0}
	case "bitselect":
		op = opcode{"dsss", tBits, 0, 0}
	case "firstbit", "lastbit":
		op = opcode{"dt", tU32, tInt, 0}

	case "mov":
		op = opcode{"ds", tB1 | tBits | tB128 | tNumber | tHandle, 0, 0}
	case "cmov":
		op = opcode{"dmss", tB1 | tBits | tB128 | tPacked, 0, 0}
	case "combine":
		op = opcode{"dW", tB64 | tB128, tBits, mVector}
	case "expand":
		op = opcode{"Dt", tBits, tB64 | tB128, mVector}
	case "cmp":
		op = opcode{"dtt", tB1 | tNumber | tPackedU, tB1 | tBits | tNumber | tPacked, mRelation | mFTZ | mPacking}
	case "cvt":
		op = opcode{"dt", tConvert, tConvert, mExact | mIntRounding | mSaturate}

	case "ceil", "floor", "rint", "trunc":
		op = opcode{"ds", tFloat | tPackedF, 0, mFTZ | mPacking}
	case "fract", "sqrt":
		op = opcode{"ds", tFloat | tPackedF, 0, mExact | mPacking}
	case "fma":
		op = opcode{"dsss", tFloat, 0, mExact}
	case "copysign":
		op = opcode{"dss", tFloat | tPackedF, 0, mPacking}
	case "class":
		op = opcode{"dtu", tB1, tFloat, 0}
	case "ncos", "nsin", "nexp2", "nlog2":
		op = opcode{"ds", tF32, 0, 0}
	case "nrcp", "nrsqrt", "nsqrt":
		op = opcode{"ds", tFloat, 0, 0}
	case "nfma":
		op = opcode{"dsss", tFloat, 0, 0}

	case "shuffle":
		op = opcode{"dssu", tPacked, 0, 0}
	case "unpackhi", "unpacklo":
		op = opcode{"dss", tPacked, 0, 0}
	case "pack":
		op = opcode{"dstu", tPacked, tNumber, 0}
	case "unpack":
		op = opcode{"dtu", tNumber, tPacked, 0}
	case "bitalign", "bytealign":
		op = opcode{"dssu", tB32, 0, 0}
	case "lerp":
		op = opcode{"dsss", tU8x4, 0, 0}
	case "packcvt":
		op = opcode{"dtttt", tU8x4, tF32, 0}
	case "unpackcvt":
		op = opcode{"dt3", tF32, tU8x4, 0}
	case "sad":
		op = opcode{"dtts", tU32, tU32 | tU16x2 | tU8x4, 0}
	case "sadhi":
		op = opcode{"dtts", tU16x2, tU8x4, 0}

	case "ld":
		op = opcode{"Da", tMemory, 0, mVector | mSegment | mAlign | mConst | mEquiv | mWidth}
	case "st":
		op = opcode{"Va", tMemory, 0, mVector | mSegment | mAlign | mEquiv}
	case "lda":
		op = opcode{"da", tUnsigned, 0, mSegment}
	case "atomic":
		op = opcode{"das", tBits | tInt, 0, mAtomic | mSegment | mOrder | mScope | mEquiv}
	case "atomicnoret":
		op = opcode{"as", tBits | tInt, 0, mAtomic | mSegment | mOrder | mScope | mEquiv}
	case "memfence":
		op = opcode{"", 0, 0, mOrder | mScope}
	case "segmentp":
		op = opcode{"dt", tB1, tUnsigned, mSegment | mNoNull}
	case "stof", "ftos":
		op = opcode{"dt", tUnsigned, tUnsigned, mSegment | mNoNull}
	case "nullptr":
		op = opcode{"d", tUnsigned, 0, mSegment}
	case "alloca":
		op = opcode{"ds", tU32, 0, mAlign}

	case "br":
		op = opcode{"l", 0, 0, 0}
	case "cbr":
		op = opcode{"cl", tB1, 0, mWidth}
	case "sbr":
		op = opcode{"s", tUnsigned, 0, mWidth}
	case "call":
	case "scall", "icall":
		op = opcode{"", tUnsigned, 0, mWidth}
	case "ret", "nop", "wavebarrier":
	case "barrier":
		op = opcode{"", 0, 0, mWidth}

	case "activelanecount":
		op = opcode{"dt", tU32, tB1, mWidth}
	case "activelaneid":
		op = opcode{"d", tU32, 0, mWidth}
	case "activelanemask":
		op = opcode{"Dt", tB64, tB1, mVector | mWidth}
	case "activelanepermute":
		op = opcode{"dsusc", tB1 | tBits | tB128, 0, mWidth}

	case "currentworkgroupsize", "gridgroups", "workgroupid", "workgroupsize", "workitemid":
		op = opcode{"d2", tU32, 0, 0}
	case "gridsize", "workitemabsid":
		op = opcode{"d2", tUnsigned, 0, 0}
	case "workitemflatabsid", "kernargbaseptr":
		op = opcode{"d", tUnsigned, 0, 0}
	case "currentworkitemflatid", "workitemflatid", "dim", "groupbaseptr", "laneid", "cuid", "maxcuid", "waveid",
		"maxwaveid", "getdetectexcept":
		op = opcode{"d", tU32, 0, 0}
	case "packetid", "clock":
		op = opcode{"d", tU64, 0, 0}
	case "debugtrap", "cleardetectexcept", "setdetectexcept":
		op = opcode{"s", tU32, 0, 0}

	case "rdimage", "ldimage", "stimage", "queryimage", "querysampler", "imagefence",
		"signal", "signalnoret", "packetcompletionsig",
		"addqueuewriteindex", "casqueuewriteindex", "ldqueuereadindex", "ldqueuewriteindex", "stqueuereadindex",
		"stqueuewriteindex",
		"initfbar", "joinfbar", "waitfbar", "arrivefbar", "leavefbar", "releasefbar", "ldf",
		"gcn", "amd":
		op.operands = "*"
	default:
		return op, false
	}
	return op, true
}

// atomicTypes returns the types that an atomic operation takes, which are none if the word is not one.
func atomicTypes(operation string) typeSet {
	switch operation {
	case "ld", "st", "and", "or", "xor", "exch", "cas":
		return tBits
	case "add", "sub", "min", "max":
		return tInt
	case "wrapinc", "wrapdec":
		return tUnsigned
	}
	return 0
}

// relationTypes returns the types that a relation compares, which are none if the word is not one.
func relationTypes(relation string) typeSet {
	switch relation {
	case "eq", "ne":
		return tB1 | tBits | tNumber | tPacked
	case "lt", "le", "gt", "ge":
		return tNumber | tPacked
	case "equ", "neu", "ltu", "leu", "gtu", "geu", "num", "nan":
		return tFloat | tPackedF
	}
	return 0
}
