package clustertest

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// hosts are network namespaces on a bridge in the first, which has the JobManager
// and the clients. Nothing leads out of them. Not being loopback, all links use TLS.
type hosts map[string]site

func addressOf(host string) string { return fmt.Sprint("10.77.0.", host[0]) }

func newHosts(s site, names ...string) hosts {
	all, id := hosts{}, fmt.Sprintf("sluice-%d-%d-", os.Getpid(), clusters.Add(1))
	for i, name := range names {
		s.run("ip netns add " + id + name)
		s.Cleanup(func() { s.run("ip netns delete " + id + name) })
		inside := s
		inside.prefix = []string{"ip", "netns", "exec", id + name}
		if all[name] = inside; i == 0 {
			inside.run("ip link add eth0 type bridge")
		} else {
			all[names[0]].run("ip link add to-" + name + " master eth0 up type veth peer name eth0 netns " + id + name)
		}
		inside.run("ip address add " + addressOf(name) + "/24 dev eth0")
		inside.run("ip link set eth0 up")
		inside.run("ip link set lo up")
	}
	return all
}

func TestOutputIsExactAfterAPartition(t *testing.T) {
	if _, err := exec.LookPath("ip"); err != nil || testing.Short() || exec.Command("unshare", "--net", "--mount", "true").Run() != nil {
		t.Skip("network namespaces need iproute2, the rights of root outside a container, and time")
	}
	t.Parallel()
	cuts := map[string]func(h hosts, node, other string, cut bool){
		"from all": func(h hosts, node, _ string, cut bool) {
			h["jm"].run("ip link set to-" + node + map[bool]string{true: " nomaster", false: " master eth0"}[cut])
		},
		"from one worker": func(h hosts, node, other string, cut bool) {
			h[node].run("ip route " + map[bool]string{true: "add", false: "delete"}[cut] + " blackhole " + addressOf(other))
		},
	}
	for _, scene := range []int{0, 3} {
		for name, cut := range cuts {
			t.Run(scenes[scene].name+"/"+name, func(t *testing.T) {
				h := newHosts(newSite(t), "jm", "a", "b", "c", "d", "e")
				c := listenAt(h["jm"], "jm", "0.0.0.0:0", "--heartbeat-timeout 2s --advertise "+addressOf("jm"))
				for _, node := range strings.Fields("a b c d e") {
					c.addTaskManager(h[node].with("SLUICE_TOKEN="+token), node, "--slots 1 --listen 0.0.0.0:0 --advertise "+addressOf(node))
				}
				c.awaitMembers(5)
				c.with("SLUICE_TOKEN=wrong").refuses(1, "sluice list", "token")
				client, workers := c.stage(scenes[scene].command, scenes[scene].place)
				// The workers that are cut off run on, and write.
				cut(h, workers[1].node, workers[0].node, true)
				c.openGate()
				client.expect(0, "warning: ", "userjob finished")
				c.expectLedger("out")
				cut(h, workers[1].node, workers[0].node, false)
				c.awaitMembers(5)
				c.await("the worker's end", func() bool { return isGone(workers[1].pid) })
				c.expectLedger("out")
				c.run("sluice run -p 5 --mode streaming userjob --output healed")
				c.expectLedger("healed")
			})
		}
	}
}
