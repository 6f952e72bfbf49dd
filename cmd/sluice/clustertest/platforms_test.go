package clustertest

import (
	"debug/elf"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/blobs"
	"github.com/sluice-engine/sluice/internal/protocol"
	"github.com/sluice-engine/sluice/internal/rpc"
	"github.com/sluice-engine/sluice/internal/secure"
)

func (s site) buildForArm64(folder string) string {
	s.Helper()
	if testing.Short() || runtime.GOARCH != "amd64" {
		s.Skip("it compiles for arm64, on amd64")
	}
	return s.buildStatic(folder, "arm64")
}

// joinAsArm64 plays a TaskManager of one slot, and passes on the programs that it is told to launch.
func (c *cluster) joinAsArm64() <-chan protocol.Program {
	c.Helper()
	endpoint, err := secure.NewEndpoint(c.address, token)
	c.check(err)
	link, err := rpc.Dial(c.Context(), endpoint)
	c.check(err)
	c.Cleanup(func() { link.Close() })
	dataPort, err := net.Listen("tcp", "127.0.0.1:0")
	c.check(err)
	c.Cleanup(func() { dataPort.Close() })
	self := api.TaskManager{ID: "arm", Host: "arm", Address: dataPort.Addr().String(), Platform: "linux/arm64", Slots: 1}
	link.Send(protocol.Message{Body: protocol.Register{Version: protocol.Version, TaskManager: self}})
	launched := make(chan protocol.Program, 10)
	go func() {
		for message, err := link.Receive(); err == nil; message, err = link.Receive() {
			switch body := message.Body.(type) {
			case protocol.Welcome:
				link.SetTimeout(body.Timeout)
			case protocol.Launch:
				launched <- body.Program
			}
		}
	}()
	return launched
}

func TestAFolderIsBuiltForEachPlatformAndABinaryKeepsToItsOwn(t *testing.T) {
	s := newSite(t)
	folder := filepath.Join(userModule, "twofold")
	// Nothing is started on arm64, so a program with a job's mark spares the minutes of compiling the engine for it.
	s.check(os.WriteFile(filepath.Join(folder, "main_arm64.go"), fmt.Appendf(nil, "package main\nfunc main() { println(%q) }", protocol.MarkPrefix+protocol.Version+";"), 0o600))
	foreign := s.buildForArm64(folder)
	s.buildStatic(folder, runtime.GOARCH)
	c := newCluster(s, 1, 1, "")
	launched := c.joinAsArm64()
	c.awaitMembers(2)
	c.start("sluice run", foreign).expect(1, "it is built for linux/arm64, and the JobManager")
	c.run("sluice run -p 2 userjob --output out", "has no binary for a TaskManager", "linux/arm64")
	if c.expectLedger("out"); len(launched) > 0 {
		t.Fatal("an amd64 binary was sent to an arm64 TaskManager")
	}

	c.detach("-p 2 --mode streaming " + folder)
	c.await("the launch", func() bool { return len(launched) > 0 })
	binaries := (<-launched).Binaries
	for platform, machine := range map[string]elf.Machine{blobs.Platform: elf.EM_X86_64, "linux/arm64": elf.EM_AARCH64} {
		_, content := c.request(token, "GET", "/files/"+binaries[platform], "")
		binary, err := elf.NewFile(strings.NewReader(content))
		c.check(err)
		if dynamic := binary.Section(".interp") != nil; binary.Machine != machine || dynamic {
			t.Errorf("the binary for %s is for %v, and dynamic: %v", platform, binary.Machine, dynamic)
		}
	}
}

// emulatingArm64 is a site whose commands, each in namespaces of its own, can start arm64 programs.
func (s site) emulatingArm64() site {
	s.Helper()
	emulator, err := exec.LookPath("qemu-aarch64-static")
	if err != nil {
		s.Skip("it needs qemu-user-static")
	}
	s.write("emulate", `#!/bin/sh -e
mount -t binfmt_misc none binfmt
printf %s ':arm64:M:16:\x02\x00\xb7\x00::`+emulator+`:' > binfmt/register
exec "$@"
`)
	s.check(os.Mkdir(s.path("binfmt"), 0o700))
	s.prefix = slices.Concat(s.prefix, []string{"unshare", "--map-root-user", "--mount", "./emulate"})
	trial := s.start("true")
	if <-trial.ended; !trial.ProcessState.Success() {
		s.Skip("it needs Linux 6.7 and user namespaces: " + trial.said())
	}
	return s
}

func TestAMixedClusterGivesExactOutput(t *testing.T) {
	s := newSite(t)
	arm := s.emulatingArm64().with("SLUICE_TOKEN=" + token)
	command, _ := filepath.Abs("..")
	foreign := s.buildForArm64(command)
	s.buildForArm64(userModule)
	job := s.userFolder()
	c := newCluster(s, 1, 1, "--heartbeat-timeout 1m")
	arm.start(foreign + " taskmanager --dir tm-arm --name arm --slots 1 --jobmanager " + c.address)
	c.awaitMembers(2)
	c.contains(c.run("sluice status"), "linux/amd64", "linux/arm64")
	for folder, flags := range map[string]string{"batch": "", "stream": "--mode streaming --checkpoint-dir checkpoints --checkpoint-interval 20ms"} {
		c.run("sluice run -p 2 --speculation 0 " + flags + " " + job + " --output " + folder)
		c.expectLedger(folder)
		if !slices.ContainsFunc(c.job("userjob").Tasks, func(task api.Task) bool { return task.TaskManager == "arm" }) {
			t.Errorf("no task of the %s ran on arm64", folder)
		}
	}
	c.run("sluice gen wordcount --rows 5000 --output words")
	counts := func(s site) []string {
		return slices.Sorted(strings.FieldsSeq(s.run("sluice run -p 2 --mode streaming wordcount --input words --split-size 64KiB")))
	}
	if !slices.Equal(counts(c.site), counts(c.alone)) {
		t.Error("a built-in job gave another result than embedded")
	}
}
