package scan

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// BOM is the byte-order mark in UTF-8.
const BOM = "\uFEFF"

// SniffSize is how much of a file IsUTF16 looks at.
const SniffSize = 64

// ErrUTF16 is the fault of every record in a file that IsUTF16.
var ErrUTF16 = errors.New("the text is UTF-16, not UTF-8: say so with --encoding utf-16le or utf-16be")

// IsUTF16 reports whether a file that starts with head is UTF-16. Such a file
// must be refused whole, since most of its lines are also valid UTF-8.
func IsUTF16(head string) bool {
	if strings.HasPrefix(head, "\xff\xfe") || strings.HasPrefix(head, "\xfe\xff") {
		return true
	}
	head = head[:min(len(head), SniffSize)]
	var zeros [2]int
	for i := range len(head) {
		if head[i] == 0 {
			zeros[i%2]++
		}
	}
	return min(zeros[0], zeros[1]) == 0 && max(zeros[0], zeros[1]) >= max(2, len(head)/3)
}

// Valid reports whether every complete record in Text is surely UTF-8. If not,
// each needs a Check. No byte is looked at twice.
func (w *Window) Valid() bool {
	offset := w.Offset()
	from := max(w.checked, offset)
	fresh := w.Text[from-offset:]
	if !w.EOF {
		fresh = WholeRunes(fresh)
	}
	w.checked = from + int64(len(fresh))
	if !utf8.ValidString(fresh) {
		w.suspectUntil = w.checked
	}
	return offset >= w.suspectUntil && !w.Foreign
}

// Check returns where in record its encoding is at fault, and how.
func (w *Window) Check(record string) (at int, err error) {
	if w.Foreign {
		return 0, ErrUTF16
	}
	return CheckUTF8(record)
}

// CheckUTF8 returns the first byte of text that is not UTF-8, and an error that
// names the remedy.
func CheckUTF8(text string) (at int, err error) {
	if utf8.ValidString(text) {
		return 0, nil
	}
	for {
		r, size := utf8.DecodeRuneInString(text[at:])
		if r == utf8.RuneError && size == 1 {
			return at, fmt.Errorf("byte 0x%02X is not UTF-8: name the file's encoding with --encoding, as in --encoding windows-1252", text[at])
		}
		at += size
	}
}

// CheckMessage is CheckUTF8 for text that no option decodes.
func CheckMessage(text string) *Fault {
	if at, err := CheckUTF8(text); err != nil {
		return &Fault{At: at, Err: fmt.Errorf("byte 0x%02X is not UTF-8", text[at])}
	}
	return nil
}

// WholeRunes returns text without a last character that has only partly arrived.
func WholeRunes(text string) string {
	for i := len(text) - 1; i >= 0 && i > len(text)-utf8.UTFMax; i-- {
		if utf8.RuneStart(text[i]) {
			if !utf8.FullRuneInString(text[i:]) {
				return text[:i]
			}
			break
		}
	}
	return text
}
