package storage

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
)

// A file bound for dir/name is staged as dir/.name.tag.staged.
const (
	stagedSuffix = ".staged"
	tagLength    = 8
)

func newTag() string { return fmt.Sprintf("%0*x", tagLength, rand.Uint32()) }

func stagedPath(path, tag string) string {
	dir, name := filepath.Split(path)
	return dir + "." + name + "." + tag + stagedSuffix
}

// publishedName is the name that a staged file is bound for, or "" if name is
// not that of a staged file.
func publishedName(name string) string {
	rest, ok := strings.CutSuffix(name, stagedSuffix)
	dot := len(rest) - tagLength - 1
	if !ok || dot < 1 || rest[0] != '.' || rest[dot] != '.' {
		return ""
	}
	return rest[1:dot]
}

func isStagedPath(path string) bool { return publishedName(filepath.Base(path)) != "" }

// treeTicket is what a Ticket of a tree says.
type treeTicket struct {
	staged string
	length int64
	closed bool // nothing can be appended any more
}

const treeTicketLayout = "local1 %q %d %t"

func (t treeTicket) encode() Ticket {
	return fmt.Appendf(nil, treeTicketLayout, t.staged, t.length, t.closed)
}

func (t treeTicket) published() string {
	dir, name := filepath.Split(t.staged)
	return dir + publishedName(name)
}

func decodeTreeTicket(ticket Ticket) (treeTicket, error) {
	var t treeTicket
	_, err := fmt.Sscanf(string(ticket), treeTicketLayout, &t.staged, &t.length, &t.closed)
	if err != nil || !isStagedPath(t.staged) {
		return t, fmt.Errorf("%q is not a ticket for a staged file", ticket)
	}
	return t, nil
}
