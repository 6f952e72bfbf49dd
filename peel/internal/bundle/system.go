package bundle

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/sluice-engine/sluice/internal/keys"
)

// The kinds of system.
const (
	Sluice  = "sluice"
	YARN    = "yarn"
	HDFS    = "hdfs"
	Kafka   = "kafka"
	Command = "command"
)

// The lifespans.
const (
	ForRun        = "run"
	ForExperiment = "experiment"
	ForSuite      = "suite"
	Provided      = "provided"
)

// lifespans has the shortest first.
var lifespans = []string{ForRun, ForExperiment, ForSuite, Provided}

const maxWorkers = 4096

// System is something that runs while experiments do. Its commands still need Fill.
type System struct {
	Name, Kind, Lifespan string
	Needs                []string
	// Hosts has that of each worker, or none if they are not Peel's to choose.
	Hosts          []Host
	Workers, Slots int
	Memory         Memory
	// Address is where others reach it. For a cluster that Peel starts, it is this machine's.
	Address string
	// Price is that of one worker for an hour.
	Price float64
	// Timeout bounds its start, and its stop.
	Timeout                                         time.Duration
	Flags, Build, Start, Ready, Stop, Version, Logs []string
	// Binaries has the path of sluice for other platforms.
	Binaries map[string]string
	// ClassPath and Settings are those of HDFS's or Kafka's servers.
	ClassPath string
	Settings  map[string]string
}

// RunsJobs reports whether sluice run can be sent to it.
func (s *System) RunsJobs() bool { return s.Kind == Sluice || s.Kind == YARN }

// Stores reports whether it can hold data sets and output.
func (s *System) Stores() bool { return s.Kind == HDFS || s.Kind == Kafka }

// HasProcesses is false of a system that is only made ready, such as a library that is built.
func (s *System) HasProcesses() bool { return len(s.Build) == 0 || len(s.Start) > 0 }

// hasWorkers reports whether Peel itself starts a process on each of its hosts.
func (s *System) hasWorkers() bool { return s.Lifespan != Provided && (s.Kind == Sluice || s.Stores()) }

// Memory is a size, or else a share of a host's.
type Memory struct {
	Bytes int64
	Share float64
}

// Host is a machine that is reached by SSH. The zero Host is this one.
type Host struct {
	Address string
	// SSH is more arguments for ssh, and Folder where Peel keeps its files there.
	SSH    []string
	Folder string
	// Memory, unless it is zero, takes the place of the system's.
	Memory Memory
}

// Name is the host's in results and in meters' settings.
func (h Host) Name() string { return cmp.Or(h.Address, "local") }

// addSystem adds one to a point, after all that it needs.
func (s *scope) addSystem(p *Point, named text) System {
	name, written, found := entry(s, named, "system", s.file.Systems)
	if slices.Contains(s.waiting, name) {
		s.failf(named.line, "these systems need each other: %s", strings.Join(s.waiting, ", "))
	}
	if at := slices.IndexFunc(p.Systems, func(added System) bool { return added.Name == name }); at >= 0 {
		return p.Systems[at]
	} else if !found || s.err != nil {
		return System{}
	}
	s.waiting = append(s.waiting, name)
	defer func() { s.waiting = s.waiting[:len(s.waiting)-1] }()
	system := System{
		Name: name, Kind: s.choice(written.Kind, Command, Sluice, YARN, HDFS, Kafka, Command), Lifespan: s.choice(written.Lifespan, ForExperiment, lifespans...),
		Workers: int(s.count(s.orVariable(written.Workers, "workers"), 1, 1, maxWorkers)), Slots: int(s.count(s.orVariable(written.Slots, "slots"), 1, 1, keys.GroupCount)),
		Memory: s.memory(written.Memory, Memory{}), Address: s.string(written.Address), Price: s.number(written.Price, 0),
		Timeout: s.duration(written.Timeout, 2*time.Minute, time.Millisecond), ClassPath: s.string(written.ClassPath),
		Binaries: s.strings(written.Binaries), Settings: s.strings(written.Settings),
	}
	swept := s.variables["workers"].line+s.variables["slots"].line > 0
	if written.Workers.line+written.Slots.line == 0 && (system.Kind == Command || system.Lifespan == Provided && (!swept || system.Stores())) {
		system.Workers, system.Slots = 0, 0 // it does not change with the sweep
	} else if system.Stores() {
		system.Workers, system.Slots = int(s.count(written.Workers, 1, 1, maxWorkers)), 0
	}
	need := func(need text) {
		needed := s.addSystem(p, need)
		if system.Needs = append(system.Needs, needed.Name); slices.Index(lifespans, needed.Lifespan) < slices.Index(lifespans, system.Lifespan) {
			s.failf(need.line, "%s has the lifespan %s, and would outlive %s, which has %s", name, system.Lifespan, needed.Name, needed.Lifespan)
		}
	}
	for _, named := range written.Needs {
		need(named)
	}
	late := func(name string, line int) bool {
		refers := s.refers(p, name, line)
		if data, is := strings.CutPrefix(name, "data."); is && p.Data[data].On != "" {
			need(text{p.Data[data].On, line})
		}
		return refers
	}
	system.Flags, system.Start, system.Ready = s.command(written.Flags, late), s.command(written.Start, late), s.command(written.Ready, late)
	system.Build = s.command(written.Build, late)
	system.Stop, system.Version, system.Logs = s.command(written.Stop, late), s.command(written.Version, late), s.command(written.Logs, late)
	s.addHosts(&system, written)
	s.checkKind(&system, written)
	p.Systems = append(p.Systems, system)
	return system
}

// orVariable lets a value that is left out be that of a variable.
func (s *scope) orVariable(t text, name string) text {
	if t.line == 0 {
		return s.variables[name]
	}
	return t
}

func (s *scope) addHosts(system *System, written systemEntry) {
	if written.Hosts.line == 0 {
		if system.hasWorkers() {
			system.Hosts = make([]Host, system.Workers)
		}
		return
	}
	name, group, _ := entry(s, written.Hosts, "group of hosts", s.file.Hosts)
	if system.Workers > len(group) {
		s.failf(written.Hosts.line, "%s has %d workers, and the group %s has %d hosts", system.Name, system.Workers, name, len(group))
		return
	}
	for _, host := range group[:cmp.Or(system.Workers, len(group))] {
		added := Host{Address: s.string(host.Address), SSH: s.command(host.SSH, nil), Folder: s.string(host.Folder), Memory: s.memory(host.Memory, Memory{})}
		if ip, _ := netip.ParseAddr(added.Address); added.Address == "" || strings.ContainsAny(added.Address, "@ /") {
			s.failf(cmp.Or(host.Address.line, s.lineOf("hosts", name)), "a host needs an address, which is its name or IP address alone; give a user or port in ssh")
		} else if !ip.IsLoopback() && system.hasWorkers() && system.Address == "" {
			s.failf(written.Hosts.line, "%s needs an address: that of this machine, at which %s reaches it", system.Name, added.Address)
		}
		system.Hosts = append(system.Hosts, added)
	}
}

// kindsWith has the keys that only some kinds of system take.
var kindsWith = map[string][]string{
	"build": {Command}, "start": {Command}, "ready": {Command}, "stop": {Command}, "version": {Command}, "logs": {Command},
	"binaries": {Sluice}, "flags": {Sluice, YARN}, "slots": {Sluice, YARN, Command}, "hosts": {Sluice, HDFS, Kafka, Command},
	"memory": {Sluice, YARN, HDFS, Kafka}, "classpath": {HDFS, Kafka}, "settings": {HDFS, Kafka},
}

// checkKind refuses what a system lacks, and what would have no effect on it.
func (s *scope) checkKind(system *System, written systemEntry) {
	line := s.lineOf("systems", system.Name)
	for _, key := range sorted(kindsWith) {
		if at, given := s.find("systems", system.Name, key); given && !slices.Contains(kindsWith[key], system.Kind) {
			s.failf(at, "a system of the kind %s has no %s", system.Kind, key)
		}
	}
	switch provided := system.Lifespan == Provided; {
	case provided && system.Kind != Command && system.Address == "":
		s.failf(line, "%s is provided, so it needs an address", system.Name)
	case provided && system.Stores() && !strings.HasPrefix(system.Address, system.Kind+"://"):
		s.failf(written.Address.line, "the address of %s must start with %s://", system.Name, system.Kind)
	case !provided && system.Stores() && system.ClassPath == "":
		s.failf(line, "%s needs the classpath of its servers, or the lifespan provided", system.Name)
	case !provided && system.Kind == Command && len(system.Start)+len(system.Build) == 0:
		s.failf(line, "%s needs a start or a build command, or a kind, or the lifespan provided", system.Name)
	case system.Kind != Sluice && system.Memory.Share > 0:
		s.failf(written.Memory.line, "for the kind %s, memory must be a size", system.Kind)
	}
}
