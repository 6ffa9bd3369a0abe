// Package assembler assembles whole source files in LLVM's assembly language: labels, expressions,
// macros, conditionals, data, sections, relocations, and the directives of code objects v2 to v6.
//
// [Assemble] gives an [object.Object], which writes itself as a relocatable or a loadable file.
// [List] prints a source with its macros expanded. Both are safe for concurrent use.
package assembler
