// Package amdgpu is the tour of this module.
package amdgpu

//go:generate go run ./internal/gen -processors
//go:generate go run ./internal/gen
