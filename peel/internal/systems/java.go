package systems

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-engine/sluice/peel/internal/bundle"
	"github.com/sluice-engine/sluice/peel/internal/machine"
)

const defaultHeap = 1 << 30

// javaServer is one process of HDFS or Kafka.
type javaServer struct {
	*machine.Machine
	host bundle.Host
	// name is that of its log. It listens on address, and keeps its files in home, which is absolute.
	name, address, home string
	java                []string
}

func (s *Stage) newJavaServer(ctx context.Context, r *Running, host bundle.Host, name string) (*javaServer, error) {
	m, err := s.Fleet.Get(host)
	if err != nil {
		return nil, err
	}
	home, err := m.Output(ctx, "sh", "-c", `mkdir -p -- "$1" && cd -- "$1" && pwd`, "sh", r.newHome(m, name))
	classPath := strings.Split(r.ClassPath, ":")
	for i := range classPath {
		classPath[i] = s.Files.Resolve(classPath[i])
	}
	return &javaServer{m, host, name, cmp.Or(host.Address, r.System.Address, "127.0.0.1"), strings.TrimSpace(home), []string{
		"java", "-cp", strings.Join(classPath, ":"), fmt.Sprintf("-Xmx%dm", cmp.Or(host.Memory.Bytes, r.Memory.Bytes, defaultHeap)>>20),
		"-XX:-UsePerfData", "-Djava.net.preferIPv4Stack=true", "--add-opens=java.base/java.lang=ALL-UNNAMED",
	}}, err
}

// write makes a file in its home, and returns the path.
func (j *javaServer) write(ctx context.Context, name, content string) (string, error) {
	_, err := j.Output(ctx, "sh", "-c", `printf %s "$2" >"$1"`, "sh", j.home+"/"+name, content)
	return j.home + "/" + name, err
}

func (j *javaServer) command(arguments ...string) []string { return slices.Concat(j.java, arguments) }

// freeAddress has a port that is free on this machine.
func freeAddress(host string) (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	_, port, _ := net.SplitHostPort(listener.Addr().String()) // it has one
	return net.JoinHostPort(host, port), listener.Close()
}

// versionIn finds one in a log.
func versionIn(log string, pattern *regexp.Regexp) string {
	content, _ := os.ReadFile(log) // or it is not known
	if found := pattern.FindSubmatch(content); found != nil {
		return string(found[1])
	}
	return ""
}
