// Package labels is what a TaskManager says of itself, and the constraints that operators put on that.
package labels

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Set has each label's value, which may be "". As a flag it takes KEY or KEY=VALUE, with commas.
type Set map[string]string

// The keys that every TaskManager has.
const (
	Name     = "name"
	Host     = "host"
	Rack     = "rack"
	Platform = "platform"
)

var form = regexp.MustCompile(`^[\pL\pN][\pL\pN._/-]*(=[^\pC\s,]+)?$`)

// Check says why a text is neither a label nor a constraint.
func Check(text string) error {
	if !form.MatchString(text) {
		return fmt.Errorf("a label is KEY or KEY=VALUE, with no blanks or commas, which %q is not", text)
	}
	return nil
}

// Set adds some labels.
func (s *Set) Set(list string) error {
	for label := range strings.SplitSeq(list, ",") {
		label = strings.TrimSpace(label)
		key, value, _ := strings.Cut(label, "=")
		if err := Check(label); err != nil {
			return err
		} else if slices.Contains([]string{Name, Host, Rack, Platform}, key) {
			return fmt.Errorf("every TaskManager has the label %s already", key)
		} else if other, given := (*s)[key]; given && other != value {
			return fmt.Errorf("the label %s is given two values", key)
		} else if *s == nil {
			*s = Set{}
		}
		(*s)[key] = value
	}
	return nil
}

func (s Set) String() string {
	var all []string
	for _, key := range slices.Sorted(maps.Keys(s)) {
		all = append(all, strings.TrimSuffix(key+"="+s[key], "="))
	}
	return strings.Join(all, ",")
}

// Of returns all the labels of a TaskManager that was given s.
func (s Set) Of(name, host, rack, platform string) Set {
	all := Set{Name: name, Host: host, Rack: rack, Platform: platform}
	maps.DeleteFunc(all, func(_, value string) bool { return value == "" })
	maps.Copy(all, s)
	return all
}

// Meets reports whether it has every label that is wanted. A KEY alone is met by any value.
func (s Set) Meets(wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(label string) bool {
		key, value, valued := strings.Cut(label, "=")
		own, has := s[key]
		return !has || valued && own != value
	})
}

// Join returns the constraints of several lists, sorted and once each.
func Join(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}
