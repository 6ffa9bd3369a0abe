// Package fuzz tests other assemblers, disassemblers and emulators against this library.
//
// A [Generator] makes legal instructions for a target, and near misses: inputs that are wrong in
// one way. It gives both as a fast seeded stream, as rapid generators, and from the bytes of a
// native Go fuzz target.
//
// [Run] gives them to a [Tool], such as [LLVMMC] or any [Command] that speaks a line protocol, and
// compares its answers with the library's. It survives crashes and hangs, and returns one
// minimal [Finding] for each cause of disagreement.
package fuzz
