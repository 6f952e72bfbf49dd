package services

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// run runs a program to its end, and puts what it printed in the error.
func run(ctx context.Context, args ...string) error {
	printed, err := exec.CommandContext(ctx, args[0], args[1:]...).CombinedOutput()
	if errors.Is(err, exec.ErrNotFound) {
		return fmt.Errorf("%s must be installed: %w", args[0], err)
	} else if err != nil {
		return fmt.Errorf("%s failed: %w\n%s", args[0], err, printed[max(0, len(printed)-3000):])
	}
	return nil
}

// filling has a lock for each folder, so that a slow fetch holds up only those who need it.
var filling sync.Map

// maven keeps two runs of it out of each other's way.
var maven sync.Mutex

// fetched returns a folder of the user's cache that fill has filled, now or earlier, with some packages.
func fetched(packages []string, fill func(folder string) error) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	folder := filepath.Join(cache, "sluice", "services", fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(packages, " ")))))
	lock, _ := filling.LoadOrStore(folder, new(sync.Mutex))
	lock.(*sync.Mutex).Lock()
	defer lock.(*sync.Mutex).Unlock()
	if _, err := os.Stat(folder + ".complete"); err == nil {
		return folder, nil
	}
	if err = errors.Join(os.RemoveAll(folder), os.MkdirAll(folder, 0o700)); err == nil {
		err = fill(folder)
	}
	if err != nil {
		return "", fmt.Errorf("fetching %s: %w", strings.Join(packages, ", "), err)
	}
	return folder, os.WriteFile(folder+".complete", nil, 0o600)
}

// ClassPath fetches jars from Maven Central, each given as GROUP:ARTIFACT:VERSION, with their dependencies.
func ClassPath(ctx context.Context, jars ...string) (string, error) {
	folder, err := fetched(jars, func(folder string) error {
		pom := "<project><modelVersion>4.0.0</modelVersion><groupId>sluice</groupId><artifactId>servers</artifactId><version>1</version><dependencies>"
		for _, jar := range jars {
			parts := strings.Split(jar, ":")
			pom += fmt.Sprintf("<dependency><groupId>%s</groupId><artifactId>%s</artifactId><version>%s</version></dependency>", parts[0], parts[1], parts[2])
		}
		path := filepath.Join(folder, "pom.xml")
		if err := os.WriteFile(path, []byte(pom+"</dependencies></project>"), 0o600); err != nil {
			return err
		}
		maven.Lock()
		defer maven.Unlock()
		return run(ctx, "mvn", "-B", "-q", "-f", path, "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies", "-DoutputDirectory=jars")
	})
	return filepath.Join(folder, "jars", "*"), err
}

// java is the start of a command that runs a class on few cores.
func java(classPath string, rest ...string) []string {
	return append([]string{"java", "-cp", classPath, "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Djava.net.preferIPv4Stack=true"}, rest...)
}
