// Package jsontext reads and writes the tokens of JSON.
package jsontext

import (
	"fmt"
	"unicode/utf8"
)

// AppendString appends s in quotes. Bytes that are not UTF-8 are an error, and are appended too.
func AppendString(dst []byte, s string) (_ []byte, err error) {
	const hex = "0123456789abcdef"
	dst = append(dst, '"')
	done, seen := 0, byte(0)
	for i := range len(s) {
		c := s[i]
		if seen |= c; !needsEscape[c] {
			continue
		}
		dst, done = append(dst, s[done:i]...), i+1
		switch c {
		case '"', '\\':
			dst = append(dst, '\\', c)
		case '\n':
			dst = append(dst, `\n`...)
		case '\r':
			dst = append(dst, `\r`...)
		case '\t':
			dst = append(dst, `\t`...)
		default:
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		}
	}
	if seen >= utf8.RuneSelf && !utf8.ValidString(s) {
		err = fmt.Errorf("the text %.40q is not UTF-8", s)
	}
	return append(append(dst, s[done:]...), '"'), err
}

var needsEscape = func() (table [256]bool) {
	for c := range table {
		table[c] = c < ' ' || c == '"' || c == '\\'
	}
	return table
}()
