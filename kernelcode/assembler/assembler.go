package assembler

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"

	"github.com/amdgpu/amdgpu/internal/core/engine"
	"github.com/amdgpu/amdgpu/internal/core/scan"
	"github.com/amdgpu/amdgpu/internal/text/source"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/object"
)

// Options is what a command line would say. The zero value will do.
type Options struct {
	// Version is the format of the code object. If it is zero, a directive of version 2 selects
	// that, and the default is [object.V6]. An .amdhsa_code_object_version in the source wins.
	Version object.Version
	// OS is the runtime. [object.NoOS] gives way to [object.HSA] if the source has directives for that.
	OS object.OS
	// CUMode makes 0 the default of .amdhsa_workgroup_processor_mode, as LLVM's feature cumode does.
	CUMode bool
	// TGSplit makes 1 the default of .amdhsa_tg_split, as LLVM's feature tgsplit does, where the target has it.
	TGSplit bool
	// AllowErrata turns into warnings the errors about instructions that LLVM assembles and the hardware gets wrong.
	AllowErrata bool
	// Symbols are defined before the first line.
	Symbols map[string]int64

	// FS has the files of .include and .incbin. Without it, the source can read no file.
	FS fs.FS
	// IncludeDirs are directories of FS. A name is tried as it is, then in each of them, then beside the file that has it.
	IncludeDirs []string

	// Report, if it is not nil, gets each warning and each error when it is found.
	Report func(*Error)
	// Print, if it is not nil, gets the text of each .print directive.
	Print func(text string)
	// Progress, if it is not nil, is told now and then how many bytes of the source are done.
	Progress func(done, total int64)
	// ShowEncoding makes [List] print each instruction's bytes in a comment.
	ShowEncoding bool
}

// Assemble assembles a source file, whose name is for messages and for finding the files beside it.
// If t is zero, the source must name its target with .amdgcn_target before it needs one.
//
// A fault in the source is an [*Error]. The first hundred come back as by [errors.Join].
func Assemble(t isa.Target, name, text string, options Options) (*object.Object, error) {
	options.AllowErrata = options.AllowErrata || source.IsFirstListing(text)
	j, err := newJob(t, options.Version)
	if err != nil {
		return nil, err
	}
	var known findings
	for pass := 1; ; pass++ {
		a := newAssembler(j, options)
		a.layout.previous, a.repeated = known, pass > 1
		a.text().Data = make([]byte, 0, len(text)/sourceBytesPerByte)
		if a.read(name, text); a.errors != nil {
			return nil, errors.Join(a.errors...)
		}
		var changed *place
		switch known, changed = a.reviewLayout(); {
		case a.errors != nil:
		case changed == nil:
			if o := a.object(); a.errors == nil {
				return o, nil
			}
		case pass < maxPasses:
			if a.foresee(slices.Clone(known.sizes)); a.errors == nil {
				continue
			}
		default:
			a.report(*changed, errUnsettled)
		}
		return nil, errors.Join(a.errors...)
	}
}

// sourceBytesPerByte is about how much longer a compiler's text is than its code.
const sourceBytesPerByte = 6

// List writes the source as llvm-mc prints it: with its macros, conditionals and included files expanded,
// and each instruction in its usual spelling. It goes on after a fault, and returns errors as [Assemble] does.
// Symbols need not be defined, and it does not check the distances of branches.
func List(w io.Writer, t isa.Target, name, text string, options Options) error {
	options.AllowErrata = options.AllowErrata || source.IsFirstListing(text)
	j, err := newJob(t, options.Version)
	if err != nil {
		return err
	}
	a := newAssembler(j, options)
	a.listing = bufio.NewWriterSize(w, 64<<10)
	a.read(name, text)
	if err := a.listing.Flush(); err != nil {
		return err
	}
	return errors.Join(a.errors...)
}

// job is what the passes over one source share.
type job struct {
	// target is the caller's.
	target isa.Target
	// files has the contents of those that were read, by name.
	files   map[string]string
	dialect dialect
}

func newJob(t isa.Target, v object.Version) (*job, error) {
	switch {
	case t != 0 && !t.Valid():
		return nil, fmt.Errorf("%v is no target", t)
	case v != 0 && !validVersion(int64(v)):
		return nil, noSuchVersion(int64(v))
	}
	return &job{target: t, files: map[string]string{}}, nil
}

// assembler is one pass over a source.
type assembler struct {
	job     *job
	options Options
	target  isa.Target
	os      object.OS
	// version is zero while nothing has chosen one.
	version object.Version
	// hasV2 and hasV3 say that the source has a directive that only those versions, or later ones, have.
	hasV2, hasV3 bool
	// versionPlace is the first directive that has chosen the version, if one has.
	versionPlace place

	// The input.
	frames    []frame
	source    *input
	in        *input // that of the statement
	statement source.Statement
	s         scan.Scanner
	start     int    // of the statement's directive or mnemonic
	directive string // in lower case
	stopped   bool
	spent     spending
	// scouting is nil unless the pass is a scout, and scouted says that it has sent one.
	scouting *scouting
	scouted  bool

	// The macro language.
	conditions []condition
	macros     map[string]*macro
	calls      int64 // of all macros: the value of \@
	altMacro   bool
	scratch    []byte

	symbols symbolTable
	terms   int // in the expression that is being read
	depth   int // of the evaluation

	// The output.
	sections  sectionTable
	parser    engine.File
	cache     instructionCache
	ahead     *lookahead // nil if there is none
	late      expr       // the last expression that the parser was told to wait for
	block     *block
	fixups    []fixup
	deferred  []*block
	layout    layout
	debug     debugInfo
	palValues map[uint32]uint32 // by register
	listing   *bufio.Writer     // nil for an object

	errors []error
	// The size of the source does not bound the messages from inside expansions.
	expandedErrors, expandedWarnings int
	// repeated says that an earlier pass has given the warnings.
	repeated bool
	// These warnings are given once.
	warnedOfCallFrames, warnedOfAlignment bool
}

func newAssembler(j *job, options Options) *assembler {
	a := &assembler{job: j, options: options, os: options.OS, version: options.Version}
	a.setTarget(j.target)
	a.parser.Symbols, a.parser.Evaluate = a.absoluteSymbol, a.operand
	a.parser.AllowErrata = options.AllowErrata
	a.symbols.byName, a.symbols.listed = map[string]*symbol{}, map[string]bool{}
	a.debug.files, a.palValues = map[int64]debugFile{}, map[uint32]uint32{}
	a.sections.byKey = map[sectionKey]*section{}
	a.sections.current = a.sectionNamed(".text")
	a.text().Align = wordSize
	for _, name := range slices.Sorted(maps.Keys(a.options.Symbols)) {
		sym := a.symbol(name)
		sym.kind, sym.value = variable, expr{n: a.options.Symbols[name]}
	}
	return a
}
