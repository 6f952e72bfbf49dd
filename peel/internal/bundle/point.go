package bundle

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"math"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sluice-engine/sluice/internal/answers"
)

// Point is an experiment at one setting of the parameters. Its commands still need Fill.
type Point struct {
	Experiment, Workload string
	Parameters           map[string]string
	// Systems is all that it needs, each after those that it needs itself. Runner is the one that it runs on, if any.
	Systems []System
	Runner  *System
	Data    map[string]Data
	// Command is the arguments of sluice run if IsJob is set.
	Command []string
	IsJob   bool
	Timeout time.Duration
	Records int64
	// OutputOn names the system that gets the output, or is "" for this machine's disk.
	OutputOn string
	Check    *Check
}

// Data is a data set, which is generated or copied.
type Data struct {
	Generate   string
	Rows, Seed int64
	Copy       string
	// Name is that of its file or folder, and SHA256 what its checksum must be, or "".
	Name, SHA256 string
	// On names the system that it is loaded into, if any.
	On string
	// Place is the file and line of Copy.
	Place string `json:"-"`
}

// Check says what a point's output must be like.
type Check struct {
	Keys      int
	Tolerance float64
	// Expected is a file or folder. Without it, all points with the same Group and data must agree.
	Expected, Group string
	// Command, if there is one, prints what is compared.
	Command []string
	// Place is the file and line of Expected.
	Place string
}

// Folder names the point, in a way that any file system takes.
func (p *Point) Folder() string {
	name := p.Experiment
	for _, parameter := range sorted(p.Parameters) {
		name += "," + parameter + "=" + url.QueryEscape(p.Parameters[parameter])
	}
	if len(name) > 200 {
		return fmt.Sprintf("%.100s,%.8x", name, sha256.Sum256([]byte(name)))
	}
	return name
}

// Hosts is the machines that do the point's work, for any of its systems, once each.
func (p *Point) Hosts() (hosts []Host) {
	if p.Runner == nil || len(p.Runner.Hosts) == 0 {
		hosts = []Host{{}}
	}
	for _, system := range slices.Backward(p.Systems) {
		for _, host := range system.Hosts {
			if !slices.ContainsFunc(hosts, func(other Host) bool { return other.Name() == host.Name() }) {
				hosts = append(hosts, host)
			}
		}
	}
	return hosts
}

// WritesOutput reports whether the command refers to ${output}.
func (p *Point) WritesOutput() bool {
	return slices.ContainsFunc(p.Command, func(word string) bool { return strings.Contains(word, "${output}") })
}

// Price is that of all its systems for an hour.
func (p *Point) Price() (price float64) {
	for _, system := range p.Systems {
		price += system.Price * float64(max(1, system.Workers, len(system.Hosts)))
	}
	return price
}

func (s *scope) point(experiment text, parameters map[string]text) Point {
	outer := s.variables
	defer func() { s.variables = outer }()
	s.variables = maps.Clone(outer)
	maps.Copy(s.variables, parameters)
	name, written, _ := entry(s, experiment, "experiment", s.file.Experiments)
	p := Point{
		Experiment: name, Workload: cmp.Or(s.string(written.Workload), name), Parameters: s.strings(parameters), Data: map[string]Data{},
		IsJob: len(written.Job) > 0, Timeout: s.duration(written.Timeout, time.Hour, time.Millisecond), Records: s.count(written.Records, 0, 0, math.MaxInt64),
	}
	for _, need := range written.Needs {
		s.addSystem(&p, need)
	}
	if written.System.line != 0 {
		p.Runner = new(s.addSystem(&p, written.System))
	}
	switch line := s.lineOf("experiments", name); {
	case p.IsJob == (len(written.Command) > 0):
		s.failf(line, "the experiment %s needs either a job, for sluice run, or a command", name)
	case p.IsJob && p.Runner != nil && !p.Runner.RunsJobs():
		s.failf(written.System.line, "a job runs on a system of the kind sluice or yarn: for another, give a command")
	}
	late := func(name string, line int) bool {
		return name == "output" || name == "scratch" || s.refers(&p, name, line)
	}
	p.OutputOn, p.Command = s.addStore(&p, written.Output), s.command(slices.Concat(written.Job, written.Command), late)
	if p.OutputOn != "" && !p.WritesOutput() {
		s.failf(written.Output.line, "the experiment %s has an output, and no ${output} in its command", name)
	}
	if written.Check != nil {
		p.Check = s.checkOf(&p, written.Check)
		if p.Check.Command = s.command(written.Check.Command, late); p.OutputOn != "" && len(p.Check.Command) == 0 {
			s.failf(s.lineOf("experiments", name, "check"), "the output is on %s, so its check needs a command that prints it", p.OutputOn)
		}
	}
	return p
}

// addStore adds the system that is to hold something, if one is named.
func (s *scope) addStore(p *Point, named text) string {
	if named.line == 0 {
		return ""
	}
	system := s.addSystem(p, named)
	if !system.Stores() {
		s.failf(named.line, "only a system of the kind hdfs or kafka holds data, and %s is not one", system.Name)
	}
	return system.Name
}

// refers accepts what any of a point's commands may leave for Fill, and notes the data sets.
func (s *scope) refers(p *Point, name string, line int) bool {
	if data, is := strings.CutPrefix(name, "data."); is {
		s.addData(p, text{data, line})
		return true
	}
	system, is := strings.CutPrefix(name, "system.")
	if is && !slices.ContainsFunc(p.Systems, func(needed System) bool { return needed.Name == system }) {
		s.failf(line, "${%s} is not among the systems that are needed here", name)
	}
	return is || name == "bundle" || name == "sluice"
}

func (s *scope) addData(p *Point, named text) {
	name, written, found := entry(s, named, "data set", s.file.Data)
	if !found {
		return
	}
	late := s.late
	s.late = nil
	defer func() { s.late = late }()
	d := Data{
		Generate: s.string(written.Generate), Rows: s.count(written.Rows, 100_000, 0, math.MaxInt64), Seed: s.count(written.Seed, 1, 0, math.MaxInt64),
		Copy: s.string(written.Copy), Name: s.string(written.Name), SHA256: strings.ToLower(s.string(written.SHA256)),
		On: s.addStore(p, written.On), Place: s.place(written.Copy.line),
	}
	if d.Name == "" && d.Copy != "" {
		d.Name = filepath.Base(d.Copy)
	}
	switch d.Name = cmp.Or(d.Name, name); {
	case (d.Generate == "") == (d.Copy == ""):
		s.failf(s.lineOf("data", name), "the data set %s needs either generate or copy", name)
	case d.Copy != "" && written.Rows.line+written.Seed.line > 0:
		s.failf(max(written.Rows.line, written.Seed.line), "rows and seed are for a data set that is generated")
	case d.Generate != "" && !slices.Contains(s.generators, d.Generate):
		s.failf(written.Generate.line, "sluice gen makes %s, not %q", strings.Join(s.generators, ", "), d.Generate)
	case filepath.Base(d.Name) != d.Name || !filepath.IsLocal(d.Name) || d.Name == ".":
		s.failf(s.lineOf("data", name, "name"), "the name of a data set is that of one file or folder, not %q", d.Name)
	case d.SHA256 != "" && (len(d.SHA256) != 2*sha256.Size || strings.Trim(d.SHA256, "0123456789abcdef") != ""):
		s.failf(written.SHA256.line, "a SHA-256 has 64 hexadecimal digits")
	}
	p.Data[name] = d
}

// checkOf groups a point with those of its workload whose parameters differ only in what cannot change
// the answer. No command is part of a group, so one that is edited must still agree with its rivals.
func (s *scope) checkOf(p *Point, written *checkEntry) *Check {
	ignored := []string{"workers", "slots"}
	for _, parameter := range written.Ignore {
		ignored = append(ignored, s.string(parameter))
	}
	group := sha256.New()
	fmt.Fprintf(group, "%q\n", p.Workload)
	for _, name := range sorted(p.Parameters) {
		if !slices.Contains(ignored, name) {
			fmt.Fprintf(group, "%q %q\n", name, p.Parameters[name])
		}
	}
	return &Check{
		Keys: int(s.count(written.Keys, 1, 1, 1000)), Tolerance: s.number(written.Tolerance, answers.Tolerance),
		Expected: s.string(written.Expected), Place: s.place(written.Expected.line), Group: fmt.Sprintf("%x", group.Sum(nil)),
	}
}
