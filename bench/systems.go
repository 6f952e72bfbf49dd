package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-engine/sluice/bench/internal/checkout"
)

const peersDir = "bench/peers"

// A system is an engine under test.
type system interface {
	fmt.Stringer
	// build compiles it and describes its version.
	build(ctx context.Context) (version string, err error)
	// command returns the command line that runs a job, with temp for its temporary files.
	command(t trial, temp string, job []string) ([]string, error)
}

var systems = []system{sluice{}, peer("flink"), peer("spark"), peer("spark-sql")}

type sluice struct{}

func (sluice) String() string { return "sluice" }

func (sluice) build(ctx context.Context) (string, error) { return checkout.Build(ctx) }

func (sluice) command(_ trial, _ string, job []string) ([]string, error) {
	return append([]string{checkout.Sluice, "run"}, job...), nil
}

// A peer is the name of a Maven module under peersDir.
type peer string

func (p peer) String() string { return string(p) }

func (p peer) path(name string) string { return filepath.Join(peersDir, string(p), name) }

func (p peer) build(ctx context.Context) (string, error) {
	log.Printf("building the %s jobs", p)
	_, err := checkout.Output(ctx, "mvn", "--batch-mode", "--quiet", "--file", peersDir, "--projects", string(p), "--also-make", "package")
	if err != nil {
		return "", err
	}
	classpath, err := p.classpath()
	if err != nil {
		return "", err
	}
	engine, _, _ := strings.Cut(string(p), "-")
	core := regexp.MustCompile(engine + `-core(?:_[\d.]+)?-([\d.]+)\.jar`).FindStringSubmatch(classpath)
	if core == nil {
		return "", fmt.Errorf("%s's core jar is not on its class path", p)
	}
	jvm, err := checkout.Output(ctx, java(), "--version")
	jvm, _, _ = strings.Cut(jvm, "\n")
	return fmt.Sprintf("%s %s on %s", p, core[1], jvm), err
}

func (p peer) classpath() (string, error) {
	libraries, err := os.ReadFile(p.path("target/classpath"))
	return p.path("target/"+string(p)+".jar") + string(os.PathListSeparator) + string(libraries), err
}

// command has the warm-up write a class-data archive, and the timed runs map it.
func (p peer) command(t trial, temp string, job []string) ([]string, error) {
	archive := filepath.Join(filepath.Dir(t.dir), string(p)+".jsa")
	sharing := []string{"-XX:ArchiveClassesAtExit=" + archive, "-Xlog:cds=off"}
	if !t.warmUp {
		if _, err := os.Stat(archive); err != nil {
			return nil, fmt.Errorf("the warm-up wrote no class-data archive: %w", err)
		}
		sharing = []string{"-XX:SharedArchiveFile=" + archive, "-Xshare:on"}
	}
	classpath, err := p.classpath()
	return slices.Concat(
		[]string{java(), "@" + p.path("jvm.options"), "-Djava.io.tmpdir=" + temp},
		sharing,
		strings.Fields(t.jvm[string(p)]),
		[]string{"-classpath", classpath, "peers.Main"},
		job,
	), err
}

// java returns the launcher that Maven uses too.
func java() string {
	if home := os.Getenv("JAVA_HOME"); home != "" {
		return filepath.Join(home, "bin", "java")
	}
	return "java"
}
