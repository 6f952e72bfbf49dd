package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"

	"github.com/sluice-engine/sluice/internal/memory"
	"github.com/sluice-engine/sluice/internal/settings"
)

const maxConfigSize = 1 << 20

// sections are the commands that take a file, each of which may have a section of its own in it.
func sections() map[string]*pflag.FlagSet {
	return map[string]*pflag.FlagSet{
		"jobmanager": jobManagerCommand().Flags(), "taskmanager": taskManagerCommand().Flags(), "cluster": clusterStartCommand().Flags(),
	}
}

// configurable has a command fill in the flags that it was not given: from their
// variables and then, if it has a section, from the file that --config names.
func configurable(command *cobra.Command, section string) *cobra.Command {
	var path string
	if section != "" {
		command.Flags().StringVar(&path, "config", "", "a YAML `file` of settings, by the names of these flags")
	}
	command.PreRunE = func(*cobra.Command, []string) (err error) {
		flags := command.Flags()
		flags.VisitAll(func(f *pflag.Flag) {
			variable := settings.Variable(f.Name)
			// In a shell that runs jobs, SLUICE_NAME and the like are theirs.
			ownOnly := section == "" && f.Name != "jobmanager" && f.Name != "token-file" || f.Name == "name" || f.Name == "help"
			if text := os.Getenv(variable); text != "" && !f.Changed && !ownOnly && err == nil {
				if err = flags.Set(f.Name, text); err != nil {
					err = fmt.Errorf("%s: %w", variable, err)
				}
			}
		})
		if err != nil || path == "" {
			return err
		}
		return applyConfig(flags, path, section)
	}
	return command
}

func applyConfig(flags *pflag.FlagSet, path, section string) error {
	top, err := readConfig(path)
	if err != nil {
		return err
	}
	known := sections()
	var own, shared []setting
	for _, s := range top {
		if !maybeSection(s.value) || known[s.key.Value] == nil {
			shared = append(shared, s)
			continue
		}
		inner, err := settingsIn(path, s.value)
		if err = errors.Join(err, checkKeys(path, inner, known[s.key.Value])); err != nil {
			return err
		} else if s.key.Value == section {
			own = inner
		}
	}
	if err := checkKeys(path, shared, known["jobmanager"], known["taskmanager"], known["cluster"]); err != nil {
		return err
	}
	for _, s := range slices.Concat(own, shared) {
		if f := flags.Lookup(s.key.Value); f != nil && !f.Changed {
			text, err := s.text()
			if err == nil {
				err = flags.Set(f.Name, text)
			}
			if err != nil {
				return fmt.Errorf("%s:%d: %w", path, s.key.Line, err)
			}
		}
	}
	return nil
}

type setting struct{ key, value *yaml.Node }

// text is the value as a shell would give it to the flag: a path's ~/ is the home folder.
func (s setting) text() (string, error) {
	inHome, found := strings.CutPrefix(s.value.Value, "~/")
	if !found || s.key.Value != "dir" && s.key.Value != "token-file" {
		return s.value.Value, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, inHome), err
}

// maybeSection is true of nothing too, which is what commenting out a section's keys leaves.
func maybeSection(value *yaml.Node) bool {
	return value.Kind == yaml.MappingNode || value.Tag == "!!null"
}

func readConfig(path string) ([]setting, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxConfigSize+1))
	if err != nil {
		return nil, err
	} else if len(content) > maxConfigSize {
		return nil, fmt.Errorf("%s is larger than the %s that a file of settings may be", path, memory.Size(maxConfigSize))
	}
	var document yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w%s", path, err, syntaxHint(string(content)))
	} else if next := new(yaml.Node); !errors.Is(decoder.Decode(next), io.EOF) {
		return nil, fmt.Errorf("%s has more than one YAML document", path)
	}
	return settingsIn(path, document.Content[0])
}

// syntaxHint names what pasting and editors leave, which the parser's errors do not.
func syntaxHint(content string) string {
	for i, line := range strings.Split(content, "\n") {
		switch indented := strings.TrimLeft(line, " "); {
		case strings.HasPrefix(indented, "\t"):
			return fmt.Sprintf("; line %d is indented with a tab, and YAML takes only spaces", i+1)
		case strings.HasPrefix(indented, "```"):
			return fmt.Sprintf("; line %d is a Markdown fence", i+1)
		case strings.Contains(line, "\u00a0"):
			return fmt.Sprintf("; line %d has a no-break space", i+1)
		}
	}
	return ""
}

func settingsIn(path string, mapping *yaml.Node) (all []setting, err error) {
	if !maybeSection(mapping) {
		return nil, fmt.Errorf("%s:%d: expected lines of key: value", path, mapping.Line)
	}
	seen := map[string]bool{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		key, value := pair[0], pair[1]
		if value.Kind == yaml.AliasNode {
			value = value.Alias
		}
		// The file's jobmanager can be both the TaskManagers' setting and a section.
		name := fmt.Sprint(key.Value, maybeSection(value))
		if seen[name] {
			return nil, fmt.Errorf("%s:%d: %s is set twice", path, key.Line, key.Value)
		}
		seen[name], all = true, append(all, setting{key, value})
	}
	return all, nil
}

func checkKeys(path string, all []setting, known ...*pflag.FlagSet) error {
	for _, s := range all {
		if s.key.Value == "config" || !slices.ContainsFunc(known, func(flags *pflag.FlagSet) bool { return flags.Lookup(s.key.Value) != nil }) {
			return fmt.Errorf("%s:%d: unknown key %q; the keys are the names of the daemons' flags", path, s.key.Line, s.key.Value)
		} else if s.value.Kind != yaml.ScalarNode || s.value.Tag == "!!null" {
			return fmt.Errorf("%s:%d: %s needs one value", path, s.key.Line, s.key.Value)
		}
	}
	return nil
}
