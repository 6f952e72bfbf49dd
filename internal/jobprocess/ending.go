package jobprocess

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/link"
)

const (
	// maxLastWords bounds what a process has printed in the account of its end.
	maxLastWords = 12
	maxLine      = 64 << 10
)

// copyLines keeps the last lines, or if the Go runtime is ending the process, its first.
func (p *Process) copyLines(from io.Reader, take func(string)) {
	lines, crashed := bufio.NewReaderSize(from, maxLine), false
	for {
		text, _, err := lines.ReadLine()
		if err != nil {
			return
		}
		line := p.secrets.Hide(string(text))
		take(line)
		switch full := len(p.lastWords) == maxLastWords; {
		case !crashed && (strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ")):
			p.lastWords, crashed = []string{line}, true
		case !full:
			p.lastWords = append(p.lastWords, line)
		case !crashed:
			p.lastWords = append(p.lastWords[1:], line)
		}
	}
}

func (p *Process) explain(greeted bool, cause error) error {
	if _, explained := errors.AsType[*control.Portable](cause); explained {
		return cause
	}
	words := strings.TrimRight("\n  "+strings.Join(p.lastWords, "\n  "), " \n")
	switch {
	case !errors.Is(cause, link.ErrClosed):
		return control.Lostf("%s was killed: %v", p.title, cause)
	case greeted || !p.state.Exited():
		return control.Lostf("%s died (%v)%s", p.title, p.state, words)
	case p.state.ExitCode() == 0 || p.state.ExitCode() == 2 && !strings.HasPrefix(words, "\n  panic: "):
		return control.Misusef("the program ended before it ran a job (%v)%s", p.state, words)
	}
	return fmt.Errorf("%s ended before it reached dataflow.Main (%v)%s", p.title, p.state, words)
}
