package foreach

import (
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
)

// template is a command's arguments. It is split before a path is put in, so that the path stays within its argument.
type template []string

type templates []template

var (
	shell  = regexp.MustCompile(`^(a|ba|da|k|z|fi|c|tc)?sh$`)
	quoted = regexp.MustCompile(`(?s)'[^']*'|"(\\.|[^"\\])*"|\\.`)
	// A shell's flag may be followed by an option's name.
	namingFlag = regexp.MustCompile(`^[-+][a-zA-Z]*[oO][a-zA-Z]*$`)
	scriptFlag = regexp.MustCompile(`^-[a-zA-Z]*c[a-zA-Z]*$`)
)

func (all *templates) add(line string) error {
	words, err := shellquote.Split(line)
	switch {
	case err != nil:
		return errors.New("a quote is not closed, or a backslash ends it")
	case len(words) == 0:
		return errors.New("it is empty")
	case strings.ContainsAny(quoted.ReplaceAllString(line, ""), "|<>&;"):
		return errors.New(`no shell reads it: for a pipe or a redirection, give sh -c '... "$1" ...' sh {}`)
	case template(words).putsPathInScript():
		return errors.New(`a shell would run a file's name as code there: give sh -c '... "$1" ...' sh {}`)
	}
	*all = append(*all, words)
	return nil
}

func (t template) putsPathInScript() bool {
	start := slices.IndexFunc(t, func(word string) bool { return shell.MatchString(filepath.Base(word)) })
	if start < 0 {
		return false
	}
	flag := slices.IndexFunc(t[start:], scriptFlag.MatchString)
	for at := start + flag + 1; flag > 0 && at < len(t); at++ {
		if strings.Contains(t[at], "{}") || strings.Contains(t[at], "{name}") {
			return true
		} else if strings.IndexAny(t[at], "-+") != 0 && !namingFlag.MatchString(t[at-1]) {
			break // that was the script
		}
	}
	return false
}

func (t template) fill(path string) []string {
	replacer, filled := strings.NewReplacer("{}", path, "{name}", filepath.Base(path)), slices.Clone(t)
	for i := range filled {
		filled[i] = replacer.Replace(filled[i])
	}
	return filled
}
