package kernels

// decimalAVX2 needs s not empty, and reads decimalReach bytes round its start.
//
//go:noescape
func decimalAVX2(s string, mark byte) (mantissa uint64, decimals, n int)
