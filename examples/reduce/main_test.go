package main

import (
	"testing"

	"github.com/amdgpu/amdgpu/examples/internal/demotest"
)

func TestEveryTarget(t *testing.T) { demotest.OnEveryTarget(t, example) }

func TestLLVMAssemblesTheListing(t *testing.T) { demotest.AgainstLLVM(t, example) }
