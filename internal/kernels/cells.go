package kernels

// StopsBlock is the unit in which Stops reads, and how much spare room it needs.
const StopsBlock = 64

// Stops finds the bytes that may end a cell: the separator, control characters up
// to CR, and all that are not ASCII. It reads the whole blocks of text and
// returns how many positions it wrote to stops, which must have room for
// len(text)+StopsBlock.
func Stops(text string, separator byte, stops []int32) int {
	text, stops = text[:len(text)&^(StopsBlock-1)], stops[:len(text)+StopsBlock]
	if useAVX2 {
		return stopsAVX2(text, separator, stops)
	}
	return stopsPortable(text, separator, stops)
}

func stopsPortable(text string, separator byte, stops []int32) (n int) {
	for i := range len(text) {
		if c := text[i]; c == separator || int8(c) <= '\r' {
			stops[n] = int32(i)
			n++
		}
	}
	return n
}

// maxCell is the most digits and mark in a cell that Decimals reads. They are
// exact in a float64, so that one division rounds the number rightly.
const maxCell = 15

// Decimals reads a column of numbers into values. Cell i lies between the
// positions bounds[i*stride] and bounds[i*stride+1], which must be in text.
//
// It returns how many cells it read before one that is anything but a short
// plain number: perhaps a minus, then digits with at most one mark, which is not
// last. It also stops at a cell that ends in the first 16 bytes of text.
func Decimals(text string, bounds []int32, stride int, mark byte, values []float64) int {
	if len(values) == 0 {
		return 0
	}
	_ = text[bounds[(len(values)-1)*stride+1]]
	if useAVX2 {
		return decimalsAVX2(text, bounds, stride, mark, values)
	}
	return decimalsPortable(text, bounds, stride, mark, values)
}

func decimalsPortable(text string, bounds []int32, stride int, mark byte, values []float64) int {
	for i := range values {
		start, end, sign := bounds[i*stride]+1, bounds[i*stride+1], 1.0
		if text[start] == '-' {
			start, sign = start+1, -1
		}
		if end <= start || end-start > maxCell || end < 16 || text[end-1] == mark {
			return i
		}
		mantissa, divisor := int64(0), 0.0
		for at := start; at < end; at++ {
			if digit := text[at] - '0'; digit <= 9 {
				mantissa, divisor = mantissa*10+int64(digit), divisor*10
			} else if text[at] == mark && divisor == 0 {
				divisor = 1
			} else {
				return i
			}
		}
		values[i] = float64(mantissa) / (sign * max(divisor, 1))
	}
	return len(values)
}
