// Package object reads and writes AMD GPU code objects, versions 2 to 6, with no linker.
//
// To read, [Parse] one code object, or find those in a bundle or a host library with [Entries] or [FileEntries].
// A [File] has the target, the kernels and their metadata, and what a loader needs.
// [File.Replace] changes an instruction in place.
//
// To write, fill an [Object], by hand or with [Object.AddKernel] and [Object.AddMetadata], and call
// [Object.AppendRelocatable] or [Object.AppendLoadable].
package object
