// Package watch is a job as the person who started it sees it, embedded or on a
// cluster: its progress, its summary, Ctrl-C and the exit status.
package watch

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/console"
)

const (
	// RedrawEvery is how often a Line should be shown.
	RedrawEvery = 100 * time.Millisecond
	// stallAfter is how long the same thing must hold a job up before that is said.
	stallAfter = 10 * time.Second
)

// Line is a job's progress line.
type Line struct {
	out    *console.Console
	holdUp string
	since  time.Time
}

// NewLine returns a Line that has not been drawn.
func NewLine(out *console.Console) *Line { return &Line{out: out} }

// Show redraws the line, and says so if the job has stalled.
func (l *Line) Show(p api.Progress) {
	if now := HoldUp(p); now != l.holdUp {
		l.holdUp, l.since = now, time.Now()
	} else if now != "" && !l.since.IsZero() && time.Since(l.since) >= stallAfter {
		l.out.Print("waiting for %v: %s", stallAfter, now)
		l.since = time.Time{}
	}
	// Bounded input of unknown size may be what the user is typing, which a redraw would erase.
	if p.Share >= 0 || p.Unbounded || !console.IsTerminal(os.Stdin) {
		l.out.Progress(p.Share, progressText(p))
	}
}

// HoldUp says what the job would be waiting for if it were stalled.
func HoldUp(p api.Progress) string {
	switch {
	case p.Waiting != "" || p.HeldBy == "":
		return p.Waiting
	case p.Watermark.IsZero():
		return p.HeldBy + " holds the watermark, having given no record yet"
	}
	return fmt.Sprintf("%s holds the watermark at %s", p.HeldBy, p.Watermark.Format(time.RFC3339Nano))
}

func progressText(p api.Progress) string {
	parts := []string{time.Duration(p.Duration).Round(RedrawEvery).String(), humanize.Comma(p.Read) + " records read"}
	if p.Rounds > 0 && p.Share >= 1 {
		parts = append(parts, fmt.Sprintf("round %d of %d", p.Round, p.Rounds))
	}
	if !p.Watermark.IsZero() {
		parts = append(parts, "watermark "+p.Watermark.Format(time.RFC3339))
	}
	if p.Waiting != "" {
		parts = append(parts, p.Waiting)
	}
	return strings.Join(parts, "  ")
}
