package launch

import "github.com/amdgpu/amdgpu/isa"

// RunPacket does a command processor's work for the tests' stand-in driver: it runs an AQL dispatch packet over the
// memory that a runtime has mapped, which is given by its addresses on the GPU. Package emulator sets it, so that it
// need not export it.
var RunPacket func(t isa.Target, packet [64]byte, memory map[uint64][]byte) error
