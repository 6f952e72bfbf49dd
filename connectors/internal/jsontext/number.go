package jsontext

// NumberEnd is where the number that starts at i ends, or -1 if none starts there.
// A whole one has neither a fraction nor an exponent.
func NumberEnd(s string, i int) (end int, whole bool) {
	if i < len(s) && s[i] == '-' {
		i++
	}
	if end = digitsEnd(s, i); end < 0 || s[i] == '0' && end > i+1 {
		return -1, false
	}
	whole = true
	if end < len(s) && s[end] == '.' {
		if end, whole = digitsEnd(s, end+1), false; end < 0 {
			return -1, false
		}
	}
	if end < len(s) && s[end]|0x20 == 'e' {
		if end++; end < len(s) && (s[end] == '+' || s[end] == '-') {
			end++
		}
		return digitsEnd(s, end), false
	}
	return end, whole
}

// digitsEnd is -1 unless there is at least one digit.
func digitsEnd(s string, start int) int {
	i := start
	for i < len(s) && s[i]-'0' <= 9 {
		i++
	}
	if i == start {
		return -1
	}
	return i
}
