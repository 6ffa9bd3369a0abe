// Package device launches kernels, in the emulator or on a GPU, through the same calls.
//
// Get a [Device] from [Emulator], or from Open of package hip. Build a kernel for its target, load it with
// [Device.LoadCompiled] or [Device.Load], [Upload] the data, call [Module.Launch], and [Download] the results. A
// [Stream] queues launches without waiting for them.
//
// A device checks each call before its [Driver] sees it. Mistakes that would crash a GPU's runtime, or give a wrong
// result there, are errors on every device: a damaged object, another target, the wrong arguments, a work-group size
// that the kernel was not built for, a freed buffer. Only the emulator checks what a kernel does once it runs.
//
// Everything is safe for concurrent use. Copying, freeing, unloading and [Module.Launch] first wait for the launches
// on all of the device's streams. The guide is docs/launch.md.
package device
