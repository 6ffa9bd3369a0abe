package assembler

import (
	"strings"

	"github.com/amdgpu/amdgpu/internal/core/scan"
	"github.com/amdgpu/amdgpu/kernelcode"
	"github.com/amdgpu/amdgpu/kernelcode/object"
)

// maxRegisterCount bounds what a source may set a count of registers to.
const maxRegisterCount = 1 << 16

// registerCounter returns the count that the instruction parser keeps for a predefined symbol, or nil.
func (a *assembler) registerCounter(name string) *int {
	switch name {
	case ".amdgcn.next_free_vgpr", ".kernel.vgpr_count":
		return &a.parser.VGPRs
	case ".amdgcn.next_free_sgpr", ".kernel.sgpr_count":
		return &a.parser.SGPRs
	case ".kernel.agpr_count":
		return &a.parser.AGPRs
	}
	return nil
}

// predefined gives the symbols that a source has without defining them. Those of all versions
// have values, as a source may use them before the directive that tells its version.
func (a *assembler) predefined(name string) (int64, bool) {
	if !strings.HasPrefix(name, ".") || a.target == 0 {
		return scan.Predefined(name)
	}
	major, minor, stepping := a.target.Version()
	switch name {
	case ".amdgcn.gfx_generation_number", ".option.machine_version_major":
		return int64(major), true
	case ".amdgcn.gfx_generation_minor", ".option.machine_version_minor":
		return int64(minor), true
	case ".amdgcn.gfx_generation_stepping", ".option.machine_version_stepping":
		return int64(stepping), true
	case ".kernel.vgpr_count":
		a.dependOnOutput()
		return int64(kernelcode.TotalVGPRs(a.target, a.parser.VGPRs, a.parser.AGPRs)), true
	}
	if counter := a.registerCounter(name); counter != nil {
		a.dependOnOutput()
		return int64(*counter), true
	}
	return 0, false
}

// hasPredefined reports whether LLVM has a predefined symbol in this format. Sources tell the formats apart by that.
func (a *assembler) hasPredefined(name string) bool {
	hasDescriptors := a.os == object.HSA && a.version != object.V2
	return !strings.HasPrefix(name, ".") || strings.HasPrefix(name, ".amdgcn.") == hasDescriptors
}
