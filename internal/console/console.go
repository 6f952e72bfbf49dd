// Package console shows a running job on standard error: log lines, and under
// them, on a terminal, one line of progress that is redrawn.
package console

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
	"unicode"

	"golang.org/x/term"
)

const clearLine = "\r\x1b[K"

// Console is safe for concurrent use.
type Console struct {
	mu       sync.Mutex
	out      *os.File
	terminal bool
	drawn    bool
}

// New returns a Console that writes to out.
func New(out *os.File) *Console { return &Console{out: out, terminal: IsTerminal(out)} }

// IsTerminal reports whether a file is a terminal that can redraw a line.
func IsTerminal(file *os.File) bool {
	return term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// Beside returns a writer to another file. If that is a terminal too, writing
// to it ends the progress line, which would be drawn through what is written.
func (c *Console) Beside(file *os.File) io.Writer { return beside{c, file, IsTerminal(file)} }

// ErrClosed is the error from a writer of Beside whose reader has gone, as head does.
var ErrClosed = errors.New("standard output was closed")

type beside struct {
	console  *Console
	file     *os.File
	terminal bool
}

func (b beside) Write(text []byte) (int, error) {
	if c := b.console; b.terminal {
		c.mu.Lock()
		c.erase()
		c.terminal = false
		c.mu.Unlock()
	}
	n, err := b.file.Write(text)
	if errors.Is(err, syscall.EPIPE) {
		err = ErrClosed
	}
	return n, err
}

// Print writes lines, in place of the progress line.
func (c *Console) Print(format string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.erase()
	fmt.Fprintln(c.out, Harmless(fmt.Sprintf(format, args...)))
}

// Progress redraws the progress line. A fraction below 0 draws no bar.
func (c *Console) Progress(fraction float64, text string) {
	const barWidth = 20
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.terminal {
		return
	}
	width, _, _ := term.GetSize(int(c.out.Fd())) // 0 if it is unknown
	if fraction >= 0 {
		filled := int(min(fraction, 1) * barWidth)
		text = fmt.Sprintf("[%s%s] %3.0f%%  %s", strings.Repeat("=", filled), strings.Repeat(" ", barWidth-filled), 100*min(fraction, 1), text)
	}
	line := []rune(strings.ReplaceAll(Harmless(text), "\n", " "))
	if room := width - len("^C") - 1; room > 0 {
		line = line[:min(len(line), room)]
	}
	fmt.Fprint(c.out, clearLine, string(line))
	c.drawn = true
}

// Erase removes the progress line.
func (c *Console) Erase() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.erase()
}

func (c *Console) erase() {
	if c.drawn {
		fmt.Fprint(c.out, clearLine)
		c.drawn = false
	}
}

// Harmless keeps file names and records in messages from steering the terminal.
func Harmless(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// Logger returns a logger whose lines are for a person.
func (c *Console) Logger() *slog.Logger { return slog.New(handler{console: c}) }

type handler struct {
	console *Console
	group   string
	attrs   []string
}

func (handler) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }

func (h handler) WithGroup(name string) slog.Handler {
	h.group += name + "."
	return h
}

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	h.attrs = slices.Clone(h.attrs)
	for _, attr := range attrs {
		h.attrs = append(h.attrs, h.spell(attr))
	}
	return h
}

func (h handler) spell(attr slog.Attr) string {
	value := attr.Value.Resolve()
	if value.Kind() == slog.KindTime {
		value = slog.StringValue(value.Time().Format(time.RFC3339Nano))
	}
	return fmt.Sprintf("%s%s: %v", h.group, attr.Key, value)
}

func (h handler) Handle(_ context.Context, record slog.Record) error {
	details := slices.Clone(h.attrs)
	for attr := range record.Attrs {
		details = append(details, h.spell(attr))
	}
	h.console.Print("%s", Spell(record.Level, record.Message, details))
	return nil
}

// Spell is a logged line as a person reads it.
func Spell(level slog.Level, line string, details []string) string {
	if len(details) > 0 {
		line += " (" + strings.Join(details, ", ") + ")"
	}
	if level >= slog.LevelError {
		line = "error: " + line
	} else if level >= slog.LevelWarn {
		line = "warning: " + line
	}
	return line
}
