package kernels

import "testing"

// A processor with AVX-512 would else give the AVX2 kernel only the last few points.
func TestNearestWithoutAVX512(t *testing.T) {
	defer func(was bool) { useAVX512 = was }(useAVX512)
	useAVX512 = false
	TestNearest(t)
}
