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
	Timeout                                  time.Duration
	Flags, Start, Ready, Stop, Version, Logs []string
	// Binaries has the path of sluice for other platforms.
	Binaries map[string]string
}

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

// addSystem adds one to a point, after all that it needs. Waiting is the systems that need it.
func (s *scope) addSystem(p *Point, named text, waiting []string) System {
	name, written, found := entry(s, named, "system", s.file.Systems)
	if slices.Contains(waiting, name) {
		s.failf(named.line, "these systems need each other: %s", strings.Join(waiting, ", "))
	}
	if at := slices.IndexFunc(p.Systems, func(added System) bool { return added.Name == name }); at >= 0 {
		return p.Systems[at]
	} else if !found || s.err != nil {
		return System{}
	}
	system := System{
		Name: name, Kind: s.choice(written.Kind, Command, Sluice, YARN, Command), Lifespan: s.choice(written.Lifespan, ForExperiment, lifespans...),
		Workers: int(s.count(s.orVariable(written.Workers, "workers"), 1, 1, maxWorkers)), Slots: int(s.count(s.orVariable(written.Slots, "slots"), 1, 1, keys.GroupCount)),
		Memory: s.memory(written.Memory, Memory{}), Address: s.string(written.Address), Price: s.number(written.Price, 0),
		Timeout: s.duration(written.Timeout, 2*time.Minute, time.Millisecond), Binaries: map[string]string{},
	}
	swept := s.variables["workers"].line+s.variables["slots"].line > 0
	if written.Workers.line+written.Slots.line == 0 && (system.Kind == Command || system.Lifespan == Provided && !swept) {
		system.Workers, system.Slots = 0, 0 // it does not change with the sweep
	}
	for _, need := range written.Needs {
		needed := s.addSystem(p, need, append(waiting, name))
		if system.Needs = append(system.Needs, needed.Name); slices.Index(lifespans, needed.Lifespan) < slices.Index(lifespans, system.Lifespan) {
			s.failf(need.line, "%s has the lifespan %s, and would outlive %s, which has %s", name, system.Lifespan, needed.Name, needed.Lifespan)
		}
	}
	late := func(name string, line int) bool { return s.refers(p, name, line) }
	system.Flags, system.Start, system.Ready = s.command(written.Flags, late), s.command(written.Start, late), s.command(written.Ready, late)
	system.Stop, system.Version, system.Logs = s.command(written.Stop, late), s.command(written.Version, late), s.command(written.Logs, late)
	for platform, path := range written.Binaries {
		system.Binaries[platform] = s.string(path)
	}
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
		if system.Kind == Sluice && system.Lifespan != Provided {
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
		} else if !ip.IsLoopback() && system.Kind == Sluice && system.Lifespan != Provided && system.Address == "" {
			s.failf(written.Hosts.line, "%s needs an address: that of this machine, at which %s reaches the JobManager", system.Name, added.Address)
		}
		system.Hosts = append(system.Hosts, added)
	}
}

// checkKind refuses what a system lacks, and what would have no effect on it.
func (s *scope) checkKind(system *System, written systemEntry) {
	unused := map[string][]string{
		Sluice: {"start", "ready", "stop", "version", "logs"}, YARN: {"start", "ready", "stop", "version", "logs", "hosts", "binaries"}, Command: {"flags", "binaries", "memory"},
	}[system.Kind]
	line := s.lineOf("systems", system.Name)
	for _, key := range unused {
		if at, given := s.find("systems", system.Name, key); given {
			s.failf(at, "a system of the kind %s has no %s", system.Kind, key)
		}
	}
	switch provided := system.Lifespan == Provided; {
	case provided && system.Kind != Command && system.Address == "":
		s.failf(line, "%s is provided, so it needs the address that --jobmanager would take", system.Name)
	case !provided && system.Kind == Command && len(system.Start) == 0:
		s.failf(line, "%s needs a start command, or a kind, or the lifespan provided", system.Name)
	case system.Kind == YARN && system.Memory.Share > 0:
		s.failf(written.Memory.line, "on YARN, memory must be a size")
	}
}
