package cell

import (
	"math"
	"strconv"
	"time"
)

// AppendFloat appends the shortest text that reads back as exactly v, a float
// of 32 or 64 bits. Magnitudes from 1e-6 up to 1e21 have no exponent.
func AppendFloat(dst []byte, v float64, bits int) []byte {
	magnitude := math.Abs(v)
	ordinary := magnitude >= 1e-6 && magnitude < 1e21
	if bits == 32 {
		ordinary = float32(magnitude) >= 1e-6 && float32(magnitude) < 1e21
	}
	if short, ok := appendMillionths(dst, v); ok && bits == 64 {
		return short
	}
	if ordinary || v == 0 {
		return strconv.AppendFloat(dst, v, 'f', -1, bits)
	}
	dst = strconv.AppendFloat(dst, v, 'e', -1, bits)
	if n := len(dst); string(dst[n-3:n-1]) == "-0" { // e-07 becomes e-7
		dst = append(dst[:n-2], dst[n-1])
	}
	return dst
}

// appendMillionths is the quick way for a measurement: no two decimals of up to
// 15 digits are the same float64, so if one gives v back, it is the shortest.
func appendMillionths(dst []byte, v float64) ([]byte, bool) {
	magnitude := math.Abs(v)
	millionths := int64(magnitude*1e6 + 0.5)
	if magnitude >= 1e9 || float64(millionths)/1e6 != magnitude {
		return dst, false
	}
	if math.Signbit(v) {
		dst = append(dst, '-')
	}
	dst = strconv.AppendInt(dst, millionths/1e6, 10)
	if fraction := uint(millionths % 1e6); fraction != 0 {
		dst = append(dst, ".000000"...)
		text := dst[len(dst)-6:]
		putPair(text, fraction/1e4)
		putPair(text[2:], fraction/100%100)
		putPair(text[4:], fraction%100)
		for dst[len(dst)-1] == '0' {
			dst = dst[:len(dst)-1]
		}
	}
	return dst, true
}

// AppendTime appends t in UTC as RFC 3339, with a fraction only if it has one.
// Years outside 0000 to 9999, which RFC 3339 lacks, are written in full.
func AppendTime(dst []byte, t time.Time) []byte {
	t = t.UTC()
	year, month, day := t.Date()
	if year < 0 || year > 9999 {
		return t.AppendFormat(dst, time.RFC3339Nano)
	}
	second := uint(uint64(t.Unix()-firstSecond) % secondsPerDay)
	dst = append(dst, "0000-00-00T00:00:00"...)
	text := (*[19]byte)(dst[len(dst)-19:])
	putPair(text[0:], uint(year)/100)
	putPair(text[2:], uint(year)%100)
	putPair(text[5:], uint(month))
	putPair(text[8:], uint(day))
	putPair(text[11:], second/3600)
	putPair(text[14:], second/60%60)
	putPair(text[17:], second%60)
	if nanos := t.Nanosecond(); nanos != 0 {
		// The leading 1 keeps the zeros after it, and then makes way for the point.
		point := len(dst)
		dst = strconv.AppendInt(dst, int64(1e9+nanos), 10)
		dst[point] = '.'
		for dst[len(dst)-1] == '0' {
			dst = dst[:len(dst)-1]
		}
	}
	return append(dst, 'Z')
}

func putPair(dst []byte, v uint) {
	dst[0], dst[1] = '0'+byte(v/10), '0'+byte(v%10)
}
