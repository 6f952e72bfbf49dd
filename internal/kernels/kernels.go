// Package kernels holds the inner loops that use vector instructions. Each has
// a portable twin that gives the same bits, and the choice between them is made
// when the program starts; SLUICE_KERNELS=portable forces the twin.
//
// Callers check lengths: a kernel given wrong ones panics without saying why.
package kernels

import (
	"os"

	"golang.org/x/sys/cpu"
)

var useAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasFMA && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 &&
	hasAssembly && os.Getenv("SLUICE_KERNELS") != "portable"

// useAVX512 is for the few kernels that are bound by arithmetic. The rest use AVX2 then too.
var useAVX512 = useAVX2 && cpu.X86.HasAVX512F

// Implementation names the widest kernels in use: "avx512", "avx2" or "portable".
func Implementation() string {
	switch {
	case useAVX512:
		return "avx512"
	case useAVX2:
		return "avx2"
	}
	return "portable"
}
