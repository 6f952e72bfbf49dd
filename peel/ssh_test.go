//go:build services

package peel

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-engine/sluice/internal/services"
	"github.com/sluice-engine/sluice/peel/internal/results"
)

// debian makes a program of a package one that runs by its name alone.
func debian(t *testing.T, folder, path, name string) string {
	program, env, err := services.Debian(t.Context(), path, name)
	must(t, err)
	script := filepath.Join(folder, filepath.Base(path))
	must(t, os.WriteFile(script, fmt.Appendf(nil, "#!/bin/sh\n%s exec %s \"$@\"\n", strings.Join(env, " "), program), 0o700))
	return script
}

// startSSHD serves two loopback addresses, and returns the arguments that let ssh in.
func startSSHD(t *testing.T) string {
	folder := t.TempDir()
	sshd, keygen := debian(t, folder, "/usr/sbin/sshd", "openssh-server"), debian(t, folder, "/usr/bin/ssh-keygen", "openssh-client")
	if _, err := exec.LookPath("ssh"); err != nil {
		t.Setenv("PATH", filepath.Dir(debian(t, folder, "/usr/bin/ssh", "openssh-client"))+":"+os.Getenv("PATH"))
	}
	if os.Getuid() == 0 {
		must(t, os.MkdirAll("/run/sshd", 0o755)) // it will not start as root without
	}
	key := filepath.Join(folder, "key")
	runProgram(t, keygen, "-q", "-t", "ed25519", "-N", "", "-f", key)
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	_, port, _ := net.SplitHostPort(free.Addr().String())
	free.Close()
	server := exec.Command(sshd, "-D", "-e", "-f", "/dev/null", "-h", key, "-p", port, "-o", "ListenAddress=127.0.0.1", "-o", "ListenAddress=127.0.0.2",
		"-o", "AuthorizedKeysFile="+key+".pub", "-o", "StrictModes=no", "-o", "PidFile=none", "-o", "PasswordAuthentication=no", "-o", "KbdInteractiveAuthentication=no")
	// It gets a list of users of its own, since it needs one that the machine may lack.
	wrapper, _, err := services.Debian(t.Context(), "/usr/lib/*/libnss_wrapper.so", "libnss-wrapper")
	must(t, err)
	users := fmt.Appendf(nil, "peel:x:%d:%d::%s:/bin/sh\nsshd:x:65534:65534::/:/bin/false\n", os.Getuid(), os.Getgid(), folder)
	must(t, os.WriteFile(filepath.Join(folder, "passwd"), users, 0o600))
	server.Env = []string{"LD_PRELOAD=" + wrapper, "NSS_WRAPPER_PASSWD=" + folder + "/passwd", "NSS_WRAPPER_GROUP=/etc/group"}
	log, err := server.StderrPipe()
	must(t, err)
	must(t, server.Start())
	t.Cleanup(func() { _, _ = server.Process.Kill(), server.Wait() })
	lines := bufio.NewScanner(log)
	for range 2 {
		if lines.Scan(); !strings.HasPrefix(lines.Text(), "Server listening") {
			t.Fatalf("sshd said %q", lines.Text())
		}
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()
	return fmt.Sprintf("-F /dev/null -l peel -p %s -i %s -o IdentitiesOnly=yes -o StrictHostKeyChecking=accept-new -o UserKnownHostsFile=%s/known", port, key, folder)
}

const overSSH = `version: 1
hosts:
  pair:
    - {address: 127.0.0.1, ssh: %[1]s, folder: "%[2]s/it's one"}
    - {address: 127.0.0.2, ssh: %[1]s, folder: %[2]s/two, memory: 128MiB}
systems:
  sluice: {kind: sluice, hosts: pair, memory: 256MiB}
data:
  text: {generate: wordcount, rows: 1000}
experiments:
  count:
    system: sluice
    job: wordcount --input ${data.text} --output ${output}
    check: {}
suites:
  all: {experiments: [count], cross: {workers: [1, 2]}, warmups: 0, repetitions: 1}
`

func TestWorkersOverSSH(t *testing.T) {
	remote := t.TempDir()
	c := runBundle(t, fmt.Sprintf(overSSH, startSSHD(t), remote))
	run, err := results.Read(filepath.Join(c.Folder, "results/all/count,workers=2/run-1"))
	must(t, err)
	if len(run.Nodes) != 2 || run.Nodes[1].Name != "127.0.0.2" || run.Nodes[1].Cores == 0 || len(run.Nodes[1].Usage) == 0 || run.Check != "the first output of its workload" {
		t.Errorf("the run on two hosts is %+v", run)
	}
	for _, host := range []string{"it's one", "two"} {
		if left, _ := os.ReadDir(filepath.Join(remote, host)); len(left) != 1 || !strings.HasPrefix(left[0].Name(), "sluice-") {
			t.Errorf("%s has %v, and should have the binary alone", host, left)
		}
	}
	expectNoProcessWith(t, remote)
}
