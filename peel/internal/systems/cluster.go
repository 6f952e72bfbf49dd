package systems

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/sluice-engine/sluice/internal/blobs"
	"github.com/sluice-engine/sluice/internal/client"
	"github.com/sluice-engine/sluice/internal/secure"
	"github.com/sluice-engine/sluice/jobmanager"
	"github.com/sluice-engine/sluice/peel/internal/bundle"
	"github.com/sluice-engine/sluice/peel/internal/machine"
)

// defaultShare is what a host's workers get of its memory together.
const defaultShare = 0.75

// startCluster starts a JobManager here, with a token of its own, and a TaskManager for each worker.
func (s *Stage) startCluster(ctx context.Context, r *Running, values map[string]string) error {
	r.Token = rand.Text()
	home := filepath.Join(r.folder, "jobmanager")
	if err := s.startDaemon(r, bundle.Host{}, r.newLog("jobmanager"), s.Files.Sluice, "jobmanager", "--dir", home, "--listen", anyPort(r.System.Address)); err != nil {
		return err
	}
	if err := r.await(ctx, pollEvery, func() bool {
		r.Address = LastLines(filepath.Join(home, jobmanager.AddressFile), 1)
		return r.Address != ""
	}); err != nil {
		return err
	}
	for worker := range r.Hosts {
		if err := s.startWorker(ctx, r, worker, bundle.Fill(r.Flags, values)); err != nil {
			return err
		}
	}
	cluster, err := client.New(r.Address, secure.Token(r.Token))
	if err != nil {
		return err
	}
	defer cluster.Close()
	return r.await(ctx, pollEvery, func() bool {
		joined, err := cluster.TaskManagers(ctx)
		return err == nil && len(joined) == r.Workers
	})
}

func anyPort(host string) string { return net.JoinHostPort(cmp.Or(host, "127.0.0.1"), "0") }

func (s *Stage) startWorker(ctx context.Context, r *Running, worker int, flags []string) error {
	host, name := r.Hosts[worker], "worker-"+strconv.Itoa(worker+1)
	m, err := s.Fleet.Get(host)
	if err != nil {
		return err
	}
	facts, err := m.Facts(ctx)
	if err != nil {
		return err
	}
	binary := r.Binaries[facts.Platform]
	if binary == "" && facts.Platform != blobs.Platform {
		return fmt.Errorf("%s is %s, for which binaries names no sluice", m.Name(), facts.Platform)
	}
	binary = s.Files.Resolve(cmp.Or(binary, s.Files.Sluice))
	checksum, err := s.Files.Checksum(binary)
	if err == nil {
		binary, err = m.Install(ctx, binary, checksum)
	}
	if err != nil {
		return err
	}
	before, sharing := countOn(r.Hosts[:worker], host), countOn(r.Hosts, host)
	memory := cmp.Or(host.Memory, r.Memory, bundle.Memory{Share: defaultShare})
	size := cmp.Or(memory.Bytes, int64(memory.Share*float64(facts.Memory))/int64(sharing))
	arguments := []string{
		"taskset", "--cpu-list", coresOf(facts.CPUs, before*r.Slots, r.Slots), binary, "taskmanager", "--name", name, "--jobmanager", r.Address, "--dir", r.newHome(m, name),
		"--listen", anyPort(cmp.Or(host.Address, r.System.Address)), "--slots", strconv.Itoa(r.Slots), "--memory", strconv.FormatInt(size, 10),
	}
	return s.startDaemon(r, host, r.newLog(name), append(arguments, flags...)...)
}

// newHome names a folder for one of the system's processes, which goes when the system stops.
func (r *Running) newHome(m *machine.Machine, name string) string {
	home := path.Join(m.Folder(), filepath.Base(r.folder)+"-"+name)
	r.cleanUp = append(r.cleanUp, func(ctx context.Context) error {
		_, err := m.Output(ctx, "rm", "-rf", "--", home)
		return err
	})
	return home
}

func countOn(hosts []bundle.Host, host bundle.Host) (workers int) {
	for _, other := range hosts {
		if other.Name() == host.Name() {
			workers++
		}
	}
	return workers
}

// coresOf lists one for each slot, after those that are taken. It starts again from the first when they run out.
func coresOf(all []int, taken, slots int) string {
	var cores []string
	for slot := range min(slots, len(all)) {
		cores = append(cores, strconv.Itoa(all[(taken+slot)%len(all)]))
	}
	return strings.Join(cores, ",")
}
