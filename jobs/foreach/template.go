package foreach

import (
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/google/shlex"
)

// template is a command's arguments. It is split before a path is put in, so that the path stays within its argument.
type template []string

type templates []template

var (
	shell      = regexp.MustCompile(`^(a|ba|da|k|z|fi|c|tc)?sh$`)
	scriptFlag = regexp.MustCompile(`^-[a-zA-Z]*c[a-zA-Z]*$`)
)

func (all *templates) add(line string) error {
	words, err := shlex.Split(line)
	switch {
	case err != nil:
		return errors.New("a quote is not closed")
	case len(words) == 0:
		return errors.New("it is empty")
	case slices.ContainsFunc(words, func(word string) bool { return slices.Contains([]string{"|", ">", ">>", "&&", "||"}, word) }) && !strings.ContainsAny(line, `'"\`):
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
	script := slices.DeleteFunc(slices.Clone(t[start+flag+1:]), func(word string) bool { return strings.HasPrefix(word, "-") })
	return flag > 0 && len(script) > 0 && (strings.Contains(script[0], "{}") || strings.Contains(script[0], "{name}"))
}

func (t template) fill(path string) []string {
	replacer, filled := strings.NewReplacer("{}", path, "{name}", filepath.Base(path)), slices.Clone(t)
	for i := range filled {
		filled[i] = replacer.Replace(filled[i])
	}
	return filled
}
