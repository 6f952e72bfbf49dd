package bundle

import (
	"maps"
	"slices"
	"time"
)

// maxPoints is the most that a suite may have.
const maxPoints = 10_000

// Suite is experiments, each at every setting of some parameters.
type Suite struct {
	Name                 string
	WarmUps, Repetitions int
	// Window is the least time that is metered, Interval that between two samples, and Idle how long idle power is measured.
	Window, Interval, Idle time.Duration
	// Sizes is the number of choices along each axis: the experiments, the zipped parameters, and then each crossed one.
	Sizes []int
	// Points has every choice. The last axis changes fastest.
	Points []Point
}

// At is the index of a choice's Point.
func (s *Suite) At(choice []int) (index int) {
	for axis, size := range s.Sizes {
		index = index*size + choice[axis]
	}
	return index
}

// Choice is the reverse of At.
func (s *Suite) Choice(index int) []int {
	choice := make([]int, len(s.Sizes))
	for axis, size := range slices.Backward(s.Sizes) {
		choice[axis], index = index%size, index/size
	}
	return choice
}

// axis is parameters that change together.
type axis map[string][]text

func (b *Bundle) newSuite(name string, overrides map[string]text) (*Suite, error) {
	written, line := b.file.Suites[name], b.lineOf("suites", name)
	s := &scope{Bundle: b, variables: map[string]text{}, used: map[string]bool{"workers": true, "slots": true}}
	for _, layer := range []map[string]text{b.file.Variables, written.Variables, overrides} {
		maps.Copy(s.variables, layer)
	}
	suite := &Suite{
		Name: name, WarmUps: int(s.count(written.WarmUps, 1, 0, 1000)), Repetitions: int(s.count(written.Repetitions, 3, 1, 1000)),
		Window: s.duration(b.file.Power.Window, 10*time.Second, 0), Idle: s.duration(b.file.Power.Idle, 5*time.Second, 0),
		Interval: s.duration(b.file.Power.Interval, 500*time.Millisecond, 10*time.Millisecond), Sizes: []int{len(written.Experiments)},
	}
	if len(written.Experiments) == 0 {
		s.failf(line, "the suite %s has no experiments", name)
	}
	axes := []axis{written.Zip}
	for _, parameter := range sorted(written.Cross) {
		if axes = append(axes, axis{parameter: written.Cross[parameter]}); written.Zip[parameter] != nil {
			s.failf(b.lineOf("suites", name, "cross", parameter), "%s is both zipped and crossed", parameter)
		}
	}
	points := len(written.Experiments)
	for i, parameters := range axes {
		size := s.lengthOf(parameters, "suites", name, sectionOf(i))
		if suite.Sizes, points = append(suite.Sizes, size), points*size; points > maxPoints {
			s.failf(line, "the suite %s has more than %d settings", name, maxPoints)
			break
		}
	}
	seen := map[string]bool{}
	for index := 0; index < points && s.err == nil; index++ {
		choice, parameters := suite.Choice(index), map[string]text{}
		for i, along := range axes {
			for parameter, values := range along {
				parameters[parameter] = values[choice[i+1]]
			}
		}
		point := s.point(written.Experiments[choice[0]], parameters)
		if seen[point.Folder()] {
			s.failf(line, "the suite %s has %s twice", name, point.Folder())
		}
		suite.Points, seen[point.Folder()] = append(suite.Points, point), true
	}
	for i, along := range axes {
		for _, parameter := range sorted(along) {
			if !s.used[parameter] {
				s.failf(b.lineOf("suites", name, sectionOf(i), parameter), "nothing refers to ${%s}, so its values would all give the same runs", parameter)
			}
		}
	}
	return suite, s.err
}

func sectionOf(axis int) string { return []string{"zip", "cross"}[min(axis, 1)] }

// lengthOf is 1 for an axis with no parameters.
func (s *scope) lengthOf(parameters axis, path ...string) int {
	names := sorted(parameters)
	for _, name := range names {
		switch line, values := s.lineOf(append(path, name)...), parameters[name]; {
		case !validName.MatchString(name):
			s.failf(line, "a name has letters, digits, - and _, which %q has not", name)
		case len(values) == 0:
			s.failf(line, "%s has no values", name)
		case len(values) != len(parameters[names[0]]):
			s.failf(line, "%s has %d values, and %s, which is zipped with it, has %d", name, len(values), names[0], len(parameters[names[0]]))
		}
	}
	if len(names) == 0 {
		return 1
	}
	return len(parameters[names[0]])
}
