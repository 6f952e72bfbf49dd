package kernels

// classifyAVX2 may read bytes round s, but only in pages that s touches.
//
//go:noescape
func classifyAVX2(s string) (word, capital, wide uint64)
