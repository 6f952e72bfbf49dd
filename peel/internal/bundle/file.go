// Package bundle reads a bundle's YAML file, checks it, and works out what each suite runs.
package bundle

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/peel/internal/power"
)

const (
	// FileName is that of a bundle's one file.
	FileName = "bundle.yaml"
	version  = "1"
	maxSize  = 1 << 20
)

// file is a bundle as it is written.
type file struct {
	Version   text
	Name      text
	Variables map[string]text
	// Overrides has variables for each machine that the bundle may be run on, by its host name.
	Overrides   map[string]map[string]text
	Hosts       map[string][]hostEntry
	Systems     map[string]systemEntry
	Data        map[string]dataEntry
	Experiments map[string]experimentEntry
	Suites      map[string]suiteEntry
	Meters      map[string]power.Config
	Power       struct{ Window, Interval, Idle text }
}

type hostEntry struct {
	Address, Folder, Memory text
	SSH                     words `yaml:"ssh"`
}

type systemEntry struct {
	Kind, Lifespan, Hosts, Workers, Slots, Memory, Address, Price, Timeout, ClassPath text
	Needs, Logs                                                                       []text
	Flags, Build, Start, Ready, Stop, Version                                         words
	Binaries, Settings                                                                map[string]text
}

type dataEntry struct {
	Generate, Rows, Seed, Copy, Name, On text
	SHA256                               text `yaml:"sha256"`
}

type experimentEntry struct {
	System, Workload, Timeout, Records, Output text
	Needs                                      []text
	Job, Command                               words
	Check                                      *checkEntry
}

type checkEntry struct {
	Keys, Tolerance, Expected text
	Ignore                    []text
	Command                   words
}

type suiteEntry struct {
	Experiments          []text
	Variables            map[string]text
	Cross, Zip           map[string][]text
	WarmUps, Repetitions text
}

// Bundle is one whose every suite can be run, as far as can be told from its file.
type Bundle struct {
	Name string
	// Folder is absolute.
	Folder string
	Meters map[string]power.Config
	Suites map[string]*Suite

	path       string
	generators []string
	file       file
	tree       yaml.Node
}

var yamlLine = regexp.MustCompile(`(?m)^\s*(?:yaml: )?line (\d+): (?:field (\S+) not found in type .*)?`)

// Load reads the bundle in a folder, with the overrides for a host name. Generators is what sluice gen can make. Its errors give their lines.
func Load(folder, hostName string, generators []string) (_ *Bundle, err error) {
	b := &Bundle{path: filepath.Join(folder, FileName), generators: generators, Suites: map[string]*Suite{}}
	if b.Folder, err = filepath.Abs(folder); err != nil {
		return nil, err
	} else if info, err := os.Stat(b.path); err != nil || info.Size() > maxSize {
		return nil, control.Misusef("%s must be a file of up to 1 MiB: 'sluice peel init' writes one", b.path)
	}
	content, err := os.ReadFile(b.path)
	if err != nil {
		return nil, err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	decoder.KnownFields(true)
	if err := cmp.Or(yaml.Unmarshal(content, &b.tree), decoder.Decode(&b.file)); errors.Is(err, io.EOF) {
		return nil, control.Misusef("%s is empty", b.path)
	} else if err != nil {
		return nil, control.Misuse{Err: b.explain(err)}
	}
	if err := b.check(hostName); err != nil {
		return nil, control.Misuse{Err: err}
	}
	return b, nil
}

var goType = regexp.MustCompile(`cannot unmarshal !!(\w+)(.*) into (\[\]|map|struct|bundle\.\w+Entry|bundle\.file|power\.Config|).*`)

// explain puts the library's errors in the form of the others, without Go's names for things.
func (b *Bundle) explain(err error) error {
	message := strings.TrimPrefix(err.Error(), "yaml: unmarshal errors:\n")
	message = yamlLine.ReplaceAllStringFunc(message, func(start string) string {
		found := yamlLine.FindStringSubmatch(start)
		if found[2] != "" {
			return fmt.Sprintf("%s:%s: there is no key %q here", b.path, found[1], found[2])
		}
		return fmt.Sprintf("%s:%s: ", b.path, found[1])
	})
	return errors.New(goType.ReplaceAllStringFunc(message, func(wrong string) string {
		return "expected " + cmp.Or(map[string]string{"[]": "a list, as in [a, b]", "": "another kind of value"}[goType.FindStringSubmatch(wrong)[3]], "keys with values")
	}))
}

var validName = regexp.MustCompile(`^[\pL\pN][\pL\pN_-]*$`)

func (b *Bundle) check(hostName string) error {
	f := &b.file
	if f.Version.value != version {
		return b.fault(f.Version.line, "version must be %s, which is the only one that this Sluice reads", version)
	} else if len(f.Suites) == 0 {
		return b.fault(1, "the bundle has no suites")
	}
	for section, names := range map[string][]string{
		"systems": sorted(f.Systems), "data": sorted(f.Data), "experiments": sorted(f.Experiments), "suites": sorted(f.Suites), "meters": sorted(f.Meters),
	} {
		if at := slices.IndexFunc(names, func(name string) bool { return !validName.MatchString(name) }); at >= 0 {
			return b.fault(b.lineOf(section, names[at]), "a name has letters, digits, - and _, which %q has not", names[at])
		}
	}
	b.Name, b.Meters = cmp.Or(f.Name.value, filepath.Base(b.Folder)), f.Meters
	for _, name := range sorted(f.Suites) {
		suite, err := b.newSuite(name, f.Overrides[hostName])
		if err != nil {
			return err
		}
		b.Suites[name] = suite
	}
	return nil
}

// Suite returns one by its name.
func (b *Bundle) Suite(name string) (*Suite, error) {
	if b.Suites[name] == nil {
		return nil, control.Misusef("%s has no suite %q, only %s", b.path, name, strings.Join(sorted(b.Suites), ", "))
	}
	return b.Suites[name], nil
}

// HasOverrides reports whether it has some for a host name.
func (b *Bundle) HasOverrides(hostName string) bool { return b.file.Overrides[hostName] != nil }

// CheckMeters says why a suite could not be metered. It is apart from Load, since only a run needs the meters' credentials.
func (b *Bundle) CheckMeters(s *Suite) error {
	hosts := map[string]bool{}
	for i := range s.Points {
		for _, host := range s.Points[i].Hosts() {
			hosts[host.Name()] = true
		}
	}
	for _, name := range sorted(b.Meters) {
		if err := b.Meters[name].Check(sorted(hosts)); err != nil {
			return control.Misuse{Err: b.fault(b.lineOf("meters", name), "the meter %s: %v", name, err)}
		}
	}
	return nil
}

func (b *Bundle) fault(line int, format string, args ...any) error {
	return fmt.Errorf("%s: %s", b.place(line), fmt.Sprintf(format, args...))
}

func (b *Bundle) place(line int) string { return fmt.Sprintf("%s:%d", b.path, max(1, line)) }

// find returns the line of the last key of a path that the file has, and whether it has them all.
func (b *Bundle) find(keys ...string) (line int, whole bool) {
	node := b.tree.Content[0]
	for _, key := range keys {
		at := 0
		for at+1 < len(node.Content) && node.Content[at].Value != key {
			at += 2
		}
		if at+1 >= len(node.Content) {
			return line, false
		}
		line, node = node.Content[at].Line, node.Content[at+1]
	}
	return line, true
}

func (b *Bundle) lineOf(keys ...string) int {
	line, _ := b.find(keys...)
	return line
}

func sorted[V any](named map[string]V) []string { return slices.Sorted(maps.Keys(named)) }
