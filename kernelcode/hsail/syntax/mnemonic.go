package syntax

import "strings"

type knownMnemonic struct {
	in      *Instruction // the first that had it
	letters string
}

// mnemonic takes an opcode with its modifiers and types, and returns the letters of the opcode's operands.
func (p *parser) mnemonic(in *Instruction) string {
	word := p.next()
	if p.token.kind == '(' { // it may go on
		return p.newMnemonic(in, word).operands
	}
	known := p.mnemonics[word.text]
	if known == nil {
		known = &knownMnemonic{in, p.newMnemonic(in, word).operands}
		p.mnemonics[word.text] = known
	}
	*in = *known.in
	in.Pos, in.Operands = word.pos, nil
	return known.letters
}

func (p *parser) newMnemonic(in *Instruction, word token) opcode {
	start := word.offset
	name, rest, more := strings.Cut(word.text, "_")
	op, known := lookupOpcode(name)
	if !known {
		if _, known = lookupOpcode(strings.ToLower(name)); known {
			p.fail(in.Pos, "unknown opcode %s: HSAIL is written in lower case", quote(name))
		}
		p.fail(in.Pos, "unknown opcode %s", quote(name))
	}
	in.Opcode = name
	var seen modifierSet
	for more {
		var part string
		part, rest, more = strings.Cut(rest, "_")
		sort, isModifier := p.modifier(in, op, part, !more)
		switch {
		case op.operands == "*":
		case !isModifier:
			p.fail(in.Pos, "%s has no modifier or type %s here", name, quote(part))
		case sort&^op.modifiers != 0:
			p.fail(in.Pos, "%s does not take %s", name, quote(part))
		case sort&seen != 0:
			p.fail(in.Pos, "%s is the second modifier of its sort", quote(part))
		}
		seen |= sort
		// A parenthesis cuts the mnemonic into several words.
		if sort&(mAlign|mEquiv|mWidth) != 0 && strings.HasPrefix(p.token.text, "_") {
			word = p.next()
			rest, more = word.text[1:], true
		}
	}
	in.Mnemonic = p.text[start : word.offset+len(word.text)]
	if op.operands != "*" {
		if problem := p.check(in, op, seen); problem != "" {
			p.fail(in.Pos, "%s: %s", quote(in.Mnemonic), problem)
		}
	}
	return op
}

// modifier stores one part of a mnemonic, and returns its sort, which is zero for a type.
func (p *parser) modifier(in *Instruction, op opcode, part string, endsWord bool) (modifierSet, bool) {
	if t, ok := parseType(part); ok {
		ok = in.SourceType.Kind == 0
		if in.Type.Kind == 0 {
			in.Type = t
		} else if ok {
			in.SourceType = t
		}
		return 0, ok
	}
	if in.Type.Kind != 0 {
		return 0, false
	}
	if endsWord && p.token.kind == '(' {
		return p.modifierWithValue(in, part)
	}
	if relation := strings.TrimPrefix(part, "s"); op.modifiers&mRelation != 0 && relationTypes(relation) != 0 {
		in.Operation, in.Signaling = relation, relation != part
		return mRelation, true
	}
	if op.modifiers&mAtomic != 0 && atomicTypes(part) != 0 {
		in.Operation = part
		return mAtomic, true
	}
	sort := plainModifier(in, part)
	return sort, sort != 0
}

func plainModifier(in *Instruction, part string) modifierSet {
	switch part {
	case "ftz":
		in.FTZ = true
		return mFTZ
	case "sat":
		in.Saturate = true
		return mSaturate
	case "const":
		in.Const = true
		return mConst
	case "nonull":
		in.NoNull = true
		return mNoNull
	case "v2", "v3", "v4":
		in.Vector = part[1] - '0'
		return mVector
	case "p", "s", "pp", "ps", "sp", "ss":
		in.Packing = part
		return mPacking
	case "neari", "upi", "downi", "zeroi", "sneari", "supi", "sdowni", "szeroi":
		in.Signaling = part[0] == 's'
		in.Rounding, _ = valueOf[Rounding](roundingNames[:], strings.Trim(part, "si"))
		return mIntRounding
	}
	if segment, ok := valueOf[Segment](segmentNames[:], part); ok {
		in.Segment = segment
		return mSegment
	}
	if rounding, ok := valueOf[Rounding](roundingNames[:], part); ok {
		in.Rounding = rounding
		return mRounding
	}
	if order, ok := valueOf[Order](orderNames[:], part); ok {
		in.Order = order
		return mOrder
	}
	if scope, ok := valueOf[Scope](scopeNames[:], part); ok {
		in.Scope = scope
		return mScope
	}
	return 0
}

func (p *parser) modifierWithValue(in *Instruction, part string) (modifierSet, bool) {
	switch part {
	case "align":
		in.Align = p.alignment()
		return mAlign, true
	case "equiv":
		p.expect('(')
		in.Equiv = uint8(p.integer("an equivalence class", 0, 255))
		p.expect(')')
		return mEquiv, true
	case "width":
		p.expect('(')
		switch pos := p.token.pos; {
		case p.acceptWord("all"):
			in.Width = WidthAll
		case p.acceptWord("WAVESIZE"):
			in.Width = WidthWaveSize
		default:
			if in.Width = Width(p.integer("a width", 1, 1<<31)); in.Width&(in.Width-1) != 0 {
				p.fail(pos, "a width must be a power of two")
			}
		}
		p.expect(')')
		return mWidth, true
	}
	return 0, false
}
