// Package isa describes AMD's GPU instruction set as data: the processors, the operations, and what each
// operation is, reads and writes.
//
// A [Target] is a processor with its settings, and an [Op] is one operation on all of them, whatever each
// generation calls it. [Op.Forms] lists the ways to encode one on a target, with their operands.
// Package encoding answers the same questions for a whole instruction.
package isa
