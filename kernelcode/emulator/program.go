package emulator

import (
	"debug/elf"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/amdgpu/amdgpu/internal/core/arch"
	"github.com/amdgpu/amdgpu/internal/machine/debuginfo"
	"github.com/amdgpu/amdgpu/internal/machine/hazard"
	"github.com/amdgpu/amdgpu/internal/machine/launch"
	"github.com/amdgpu/amdgpu/isa"
	"github.com/amdgpu/amdgpu/kernelcode/object"
)

// A Program is a code object in the memory of a [Device].
type Program struct {
	// Source, if set, names the source of the instruction at a byte offset from a kernel's first one, such as
	// "saxpy.go:41", or returns "". A [Fault] then has those names in place of the lines of the object's
	// debugging information, or of addresses. Set it before the first run.
	Source func(kernel string, offset int) string

	holder
	device  *Device
	file    *object.File
	base    uint64
	image   []byte
	text    []*region
	memory  []*region // all of its segments
	kernels []object.Kernel

	mu        sync.Mutex
	codes     map[codeKey]*code // nil once it is unloaded
	functions *survey

	readSources sync.Once
	symbols     []function
	lines       []lineRow
}

// holder lets the kernel builder say what it knows of its code.
type holder = debuginfo.Holder

func generation(t isa.Target) arch.Gen { return arch.Target(t).CPU().Gen }

// Supported returns an error that wraps [ErrUnsupported] unless the emulator runs code for t.
func Supported(t isa.Target) error {
	if gen := generation(t); gen < arch.GFX8 || gen > arch.GFX12 || hazard.Supported(t) != nil {
		return fmt.Errorf("%w: the emulator does not run code for %v", ErrUnsupported, t)
	}
	return nil
}

// Load reads a code object of any version, relocatable or loadable, and loads it.
func (d *Device) Load(codeObject []byte) (*Program, error) {
	file, err := object.Parse(codeObject)
	if err != nil {
		return nil, err
	}
	return d.LoadParsed(file)
}

// LoadParsed loads a code object that has been read, such as an entry of a bundle. Later changes to its code have no effect.
func (d *Device) LoadParsed(file *object.File) (*Program, error) {
	if err := Supported(file.Target); err != nil {
		return nil, err
	}
	file, err := file.Link()
	if err != nil {
		return nil, err
	}
	p := &Program{device: d, file: file, codes: map[codeKey]*code{}}
	if p.kernels, err = file.Kernels(); err != nil {
		return nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	p.base = d.nextAddress()
	if p.image, err = file.Load(p.base); err != nil {
		return nil, err
	}
	d.reserve(len(p.image))
	var segments []*region
	for _, s := range file.Segments {
		if s.Type != elf.PT_LOAD || s.Memsz == 0 {
			continue
		}
		r := &region{address: p.base + s.Vaddr, data: p.image[s.Vaddr:][:s.Memsz], name: "segment of the program", readOnly: s.Flags&elf.PF_W == 0, program: p}
		if n := len(segments); n > 0 && r.address < segments[n-1].address+uint64(len(segments[n-1].data)) {
			return nil, fmt.Errorf("%w: the segment at %#x does not follow the one before it", object.ErrCorrupt, s.Vaddr)
		}
		if segments = append(segments, r); s.Flags&elf.PF_X != 0 {
			r.readOnly = true // instructions are decoded once
			p.text = append(p.text, r)
		}
	}
	d.regions, p.memory = append(d.regions, segments...), segments
	return p, nil
}

// Unload takes the program out of its device, which otherwise keeps it for good. Runs that have started go on, and
// later ones fail with [ErrLaunch]. For other programs, an access to its variables is then out of bounds.
func (p *Program) Unload() {
	p.mu.Lock()
	p.codes = nil
	p.mu.Unlock()
	p.device.remove(p.memory...)
}

// Target returns the target that the program is for.
func (p *Program) Target() isa.Target { return p.file.Target }

// Variable returns the memory of one of the program's data symbols.
func (p *Program) Variable(name string) (*Buffer, error) {
	for _, s := range p.file.Symbols {
		if s.Name != name {
			continue
		}
		if r := p.regionOf(s); r != nil {
			return &Buffer{p.device, r}, nil
		}
	}
	return nil, fmt.Errorf("the program has no variable %q", name)
}

// regionOf returns the memory of a data symbol, or nil if s is none.
func (p *Program) regionOf(s object.Symbol) *region {
	if s.Section <= 0 || s.Type == elf.STT_FUNC {
		return nil
	}
	if at, size := p.file.Address(s), uint64(len(p.image)); at <= size && s.Size <= size-at {
		return &region{address: p.base + at, data: p.image[at:][:s.Size:s.Size], name: fmt.Sprintf("variable %.200q", s.Name)}
	}
	return nil
}

// variables returns the memory of the data symbols that have a size, but for the kernels' descriptors.
func (p *Program) variables() (all []*region) {
	for _, s := range p.file.Symbols {
		if r := p.regionOf(s); r != nil && s.Size > 0 && !strings.HasSuffix(s.Name, ".kd") {
			all = append(all, r)
		}
	}
	return all
}

type codeKey struct {
	kernel *object.Kernel
	rules  hazard.Rules
}

// code returns the instructions of the named kernel, or of the only one.
func (p *Program) code(name string, rules Rules) (*code, error) {
	i := slices.IndexFunc(p.kernels, func(k object.Kernel) bool {
		return k.Name == name || name == "" && len(p.kernels) == 1 || name != "" && k.Metadata != nil && k.Metadata.Name == name
	})
	switch {
	case i < 0 && name == "":
		return nil, fmt.Errorf("%w: none is named, and the program has %s", object.ErrNoKernel, p.kernelList())
	case i < 0:
		return nil, fmt.Errorf("%w: %q; the program has %s", object.ErrNoKernel, name, p.kernelList())
	}
	k := codeKey{&p.kernels[i], hazard.Rules(rules)}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.codes == nil {
		return nil, launch.Refuse(k.kernel, errors.New("the program has been unloaded"))
	}
	if p.codes[k] == nil {
		p.codes[k] = newCode(p, k.kernel, k.rules)
	}
	return p.codes[k], nil
}

func (p *Program) kernelList() string {
	const most = 8
	if len(p.kernels) == 0 {
		return "no kernels"
	}
	var names []string
	for _, k := range p.kernels[:min(len(p.kernels), most)] {
		names = append(names, fmt.Sprintf("%.200q", k.Name))
	}
	if more := len(p.kernels) - most; more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(names, ", ")
}
