package cell

import "strings"

// A cursor is the text not yet scanned. Its methods consume what they match.
type cursor struct{ rest string }

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }

// peek returns the next byte, or 0 at the end.
func (c *cursor) peek() byte {
	if c.rest == "" {
		return 0
	}
	return c.rest[0]
}

func (c *cursor) skip(b byte) bool {
	if c.rest == "" || c.rest[0] != b {
		return false
	}
	c.rest = c.rest[1:]
	return true
}

// skipBlanks includes the no-break spaces that locales put before AM and PM.
func (c *cursor) skipBlanks() bool {
	before := len(c.rest)
	for {
		switch {
		case c.skip(' '):
		case strings.HasPrefix(c.rest, "\u00a0"):
			c.rest = c.rest[len("\u00a0"):]
		case strings.HasPrefix(c.rest, "\u202f"):
			c.rest = c.rest[len("\u202f"):]
		default:
			return len(c.rest) < before
		}
	}
}

// skipWord matches one of the words, which are in lower case, in any case.
func (c *cursor) skipWord(words ...string) bool {
	for _, w := range words {
		n := len(w)
		if len(c.rest) >= n && c.rest[0]|0x20 == w[0] && strings.EqualFold(c.rest[:n], w) &&
			(len(c.rest) == n || !isLetter(c.rest[n])) {
			c.rest = c.rest[n:]
			return true
		}
	}
	return false
}

// number returns the value and length of a run of digits. The value means
// nothing past nine digits.
func (c *cursor) number() (value, digits int) {
	s := c.rest
	for digits < len(s) && isDigit(s[digits]) {
		value = value*10 + int(s[digits]-'0')
		digits++
	}
	c.rest = s[digits:]
	return value, digits
}

func (c *cursor) letters() string {
	s, n := c.rest, 0
	for n < len(s) && isLetter(s[n]) {
		n++
	}
	c.rest = s[n:]
	return s[:n]
}

// name matches a run of three or more letters that begins one of the names,
// and any full stop after it. It returns the name's index, or -1.
func (c *cursor) name(names []string) int {
	after := *c
	letters := after.letters()
	if len(letters) < 3 {
		return -1
	}
	for i, name := range names {
		if name[0] == letters[0]|0x20 && len(letters) <= len(name) && strings.EqualFold(name[:len(letters)], letters) {
			after.skip('.')
			*c = after
			return i
		}
	}
	return -1
}
