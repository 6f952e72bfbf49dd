package bundle

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"
	"go.yaml.in/yaml/v3"

	"github.com/sluice-engine/sluice/internal/settings"
)

// text is one value, in which variables are not yet replaced. Its line is 0 if it was left out.
type text struct {
	value string
	line  int
}

func (t *text) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.ScalarNode {
		return fmt.Errorf("line %d: expected one value", node.Line)
	}
	*t = text{node.Value, node.Line}
	return nil
}

// words is a command's arguments. They are split before variables are replaced, so a value stays one argument.
type words []text

func (w *words) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.ScalarNode {
		return node.Decode((*[]text)(w))
	}
	split, err := shellquote.Split(node.Value)
	if err != nil {
		return fmt.Errorf("line %d: a quote is not closed", node.Line)
	}
	for _, word := range split {
		*w = append(*w, text{word, node.Line})
	}
	return nil
}

var reference = regexp.MustCompile(`\$\{([^}]*)\}`)

// maxText keeps variables that refer to each other from filling the memory.
const maxText = 64 << 10

// Fill replaces the references that are left for the time of a run: bundle, sluice, output, scratch, data.NAME and system.NAME.
func Fill(arguments []string, values map[string]string) []string {
	filled := make([]string, len(arguments))
	for i, argument := range arguments {
		filled[i] = reference.ReplaceAllStringFunc(argument, func(whole string) string { return values[whole[2:len(whole)-1]] })
	}
	return filled
}

// scope turns texts into values. It keeps the first error, and gives zero values from then on.
type scope struct {
	*Bundle
	variables map[string]text
	// late checks a reference that is left for Fill. It is nil where there can be none.
	late func(name string, line int) bool
	// within is the variables being replaced, and waiting the systems being added.
	within, waiting []string
	// used has the variables that anything has referred to.
	used map[string]bool
	err  error
}

func (s *scope) failf(line int, format string, args ...any) {
	if s.err == nil {
		s.err = s.fault(line, format, args...)
	}
}

func (s *scope) string(t text) string {
	value := reference.ReplaceAllStringFunc(t.value, func(whole string) string {
		name := whole[2 : len(whole)-1]
		switch variable, defined := s.variables[name]; {
		case s.err != nil:
		case slices.Contains(s.within, name):
			s.failf(t.line, "the variable %s refers to itself", name)
		case defined:
			s.within, s.used[name] = append(s.within, name), true
			defer func() { s.within = s.within[:len(s.within)-1] }()
			return s.string(variable)
		case s.late != nil && s.late(name, t.line):
			return whole
		default:
			s.failf(t.line, "there is no %s here; the variables are: %s", whole, strings.Join(sorted(s.variables), ", "))
		}
		return ""
	})
	if len(value) > maxText {
		s.failf(t.line, "a value has more than 64 KiB once its variables are replaced")
	}
	return value
}

func (s *scope) strings(named map[string]text) map[string]string {
	values := map[string]string{}
	for name, t := range named {
		values[name] = s.string(t)
	}
	return values
}

// command may have the references that late accepts.
func (s *scope) command(w words, late func(string, int) bool) (arguments []string) {
	outer := s.late
	s.late = late
	for _, word := range w {
		arguments = append(arguments, s.string(word))
	}
	s.late = outer
	return arguments
}

func parsed[T any](s *scope, t text, otherwise T, expected string, parse func(string) (T, bool)) T {
	if t.line == 0 {
		return otherwise
	}
	given := s.string(t)
	value, ok := parse(given)
	if !ok {
		s.failf(t.line, "expected %s, not %q", expected, given)
		return otherwise
	}
	return value
}

func (s *scope) count(t text, otherwise, least, most int64) int64 {
	return parsed(s, t, otherwise, fmt.Sprintf("a whole number from %d to %d", least, most), func(given string) (int64, bool) {
		n, err := strconv.ParseInt(strings.ReplaceAll(given, "_", ""), 10, 64)
		return n, err == nil && least <= n && n <= most
	})
}

func (s *scope) number(t text, otherwise float64) float64 {
	return parsed(s, t, otherwise, "a number that is not negative", func(given string) (float64, bool) {
		x, err := strconv.ParseFloat(given, 64)
		return x, err == nil && x >= 0 && !math.IsInf(x, 0)
	})
}

func (s *scope) duration(t text, otherwise, least time.Duration) time.Duration {
	return parsed(s, t, otherwise, fmt.Sprintf("a duration of at least %v, as in 30s or 10m", least), func(given string) (time.Duration, bool) {
		d, err := time.ParseDuration(given)
		return d, err == nil && d >= least
	})
}

func (s *scope) choice(t text, otherwise string, options ...string) string {
	return parsed(s, t, otherwise, "one of "+strings.Join(options, ", "), func(given string) (string, bool) { return given, slices.Contains(options, given) })
}

func (s *scope) memory(t text, otherwise Memory) Memory {
	return parsed(s, t, otherwise, "a size of at least 16MiB, or a share as in 50%", func(given string) (Memory, bool) {
		if percent, isShare := strings.CutSuffix(given, "%"); isShare {
			x, err := strconv.ParseFloat(strings.TrimSpace(percent), 64)
			return Memory{Share: x / 100}, err == nil && x > 0 && x <= 100
		}
		size, err := settings.ParseSize(given)
		return Memory{Bytes: size}, err == nil && size >= settings.MinMemory
	})
}

// entry finds what a text names.
func entry[V any](s *scope, t text, what string, all map[string]V) (name string, found V, ok bool) {
	name = s.string(t)
	if found, ok = all[name]; !ok {
		s.failf(t.line, "there is no %s %q; the bundle has: %s", what, name, cmp.Or(strings.Join(sorted(all), ", "), "none"))
	}
	return name, found, ok
}
