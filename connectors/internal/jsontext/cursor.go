package jsontext

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// maxDepth is how deep arrays and objects may nest, as in encoding/json.
const maxDepth = 10_000

// A SyntaxError is where text stops being JSON.
type SyntaxError struct {
	At int
	// Path leads to the value at fault, innermost step first.
	Path   []string
	Reason string
}

func (e *SyntaxError) Error() string { return e.Reason }

// A Cursor moves through JSON text. Its first fault stays in Err, and ends every loop.
type Cursor struct {
	Text  string
	Pos   int
	Err   *SyntaxError
	depth int
}

// Fail notes a fault at the cursor.
func (c *Cursor) Fail(format string, args ...any) {
	if c.Err == nil {
		c.Err = &SyntaxError{At: c.Pos, Reason: fmt.Sprintf(format, args...)}
	}
}

func (c *Cursor) expected(what string) {
	rest := c.Text[c.Pos:]
	switch number := strings.TrimPrefix(rest, "-"); {
	case rest == "":
		c.Fail("the JSON is cut short: expected %s", what)
	case strings.HasPrefix(rest, "NaN") || strings.HasPrefix(number, "Infinity"):
		c.Fail("JSON has no NaN or Infinity: write null or a string")
	case strings.HasPrefix(rest, "\uFEFF"):
		c.Fail("expected %s, not a byte-order mark, which only the start of a file may have", what)
	default:
		c.Fail("expected %s, not %#.16q", what, rest)
	}
}

// Peek passes blanks and returns the next byte, or 0 at the end.
func (c *Cursor) Peek() byte {
	for ; c.Pos < len(c.Text); c.Pos++ {
		if b := c.Text[c.Pos]; b > ' ' || b != ' ' && b != '\t' && b != '\n' && b != '\r' {
			return b
		}
	}
	return 0
}

// End fails unless only blanks are left.
func (c *Cursor) End() {
	if c.Peek(); c.Pos < len(c.Text) {
		c.expected("nothing after the value")
	}
}

// Enter passes the bracket at the cursor. It is true if a member follows, and
// otherwise passes the closing bracket too.
func (c *Cursor) Enter(closing byte) bool {
	if c.depth == maxDepth {
		c.Fail("values nest deeper than the limit of %d", maxDepth)
		return false
	}
	if c.Pos++; c.Peek() == closing {
		c.Pos++
		return false
	}
	c.depth++
	return true
}

// More passes what follows a member, and is true if that is a comma.
func (c *Cursor) More(closing byte) bool {
	switch b := c.Peek(); {
	case c.Err != nil:
	case b == ',':
		c.Pos++
		return true
	case b == closing:
		c.Pos++
		c.depth--
	default:
		c.expected("a comma or " + string(closing))
	}
	return false
}

// Key reads a member's name and its colon.
func (c *Cursor) Key() string {
	if c.Peek() != '"' {
		c.expected("a key in double quotes")
		return ""
	}
	key := c.Quoted()
	if c.Peek() != ':' {
		c.expected("a colon")
		return ""
	}
	c.Pos++
	return key
}

// Word passes true, false or null.
func (c *Cursor) Word(word string) {
	if !strings.HasPrefix(c.Text[c.Pos:], word) {
		c.expected("a value")
		return
	}
	c.Pos += len(word)
}

// Number reads a number, which is what must come where no other value does.
func (c *Cursor) Number() (number string, whole bool) {
	end, whole := NumberEnd(c.Text, c.Pos)
	if end < 0 {
		c.expected("a value")
		return "0", true
	}
	number, c.Pos = c.Text[c.Pos:end], end
	return number, whole
}

// Quoted reads the string at the cursor. One with no escapes is cut from Text.
func (c *Cursor) Quoted() string {
	var unescaped []byte
	for c.Pos++; c.Err == nil; {
		text, start, end := c.Text, c.Pos, c.Pos
		for end < len(text) && !needsEscape[text[end]] {
			end++
		}
		switch c.Pos = end; {
		case end == len(text):
			c.expected("a closing quote")
		case text[end] == '\\':
			unescaped = c.escape(append(unescaped, text[start:end]...))
		case text[end] != '"':
			c.Fail("the control character %q must be escaped", text[end])
		case unescaped == nil:
			c.Pos++
			return text[start:end]
		default:
			c.Pos++
			return string(append(unescaped, text[start:end]...))
		}
	}
	return ""
}

// escape appends what the escape at the cursor stands for. Half a surrogate pair is U+FFFD.
func (c *Cursor) escape(dst []byte) []byte {
	rest := c.Text[c.Pos:]
	if r := codeUnit(rest); r >= 0 {
		c.Pos += unitSize
		if pair := utf16.DecodeRune(r, codeUnit(rest[unitSize:])); pair != utf8.RuneError {
			r, c.Pos = pair, c.Pos+unitSize
		}
		return utf8.AppendRune(dst, r)
	}
	if len(rest) > 1 {
		if i := strings.IndexByte(`"\/bfnrt`, rest[1]); i >= 0 {
			c.Pos += 2
			return append(dst, "\"\\/\b\f\n\r\t"[i])
		}
	}
	c.expected(`an escape such as \\ or \u00e9`)
	return dst
}

const unitSize = len(`\u00e9`)

// codeUnit is the value of the \u escape that s starts with, or -1.
func codeUnit(s string) rune {
	if len(s) >= unitSize && s[:2] == `\u` {
		if n, err := strconv.ParseUint(s[2:unitSize], 16, 16); err == nil {
			return rune(n)
		}
	}
	return -1
}

// Members calls visit at the value of each member of the array or object at the
// cursor, with its key or index. Visit must pass the value.
func (c *Cursor) Members(visit func(step string)) {
	closing := Closing(c.Peek())
	for i, more := 0, c.Enter(closing); more; i, more = i+1, c.More(closing) {
		var step string
		if closing == '}' {
			step = c.Key()
		} else {
			step = strconv.Itoa(i)
		}
		if c.Err != nil {
			return
		}
		c.Peek()
		if visit(step); c.Err != nil {
			c.Err.Path = append(c.Err.Path, step)
		}
	}
}

// Closing is the partner of an opening bracket, and 0 for any other byte.
func Closing(opening byte) byte {
	switch opening {
	case '{':
		return '}'
	case '[':
		return ']'
	}
	return 0
}

// Skip passes a value.
func (c *Cursor) Skip() {
	switch c.Peek() {
	case '{', '[':
		c.Members(func(string) { c.Skip() })
	case '"':
		c.Quoted()
	case 't':
		c.Word("true")
	case 'f':
		c.Word("false")
	case 'n':
		c.Word("null")
	default:
		c.Number()
	}
}

// Check returns the first fault of text that should be one value, or nil.
func Check(text string) *SyntaxError {
	c := Cursor{Text: text}
	c.Skip()
	c.End()
	return c.Err
}
