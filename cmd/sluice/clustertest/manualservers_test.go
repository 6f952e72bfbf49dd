//go:build services

package clustertest

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sluice-engine/sluice/internal/services"
)

// serversScript is a page's script for servers that are up already.
func (s site) serversScript(page string) string {
	script := regexp.MustCompile(`(?m)^make services-up.*$`).ReplaceAllString(scriptOf(s.T, "../../../docs/"+page, "sh servers"), "")
	if !strings.Contains(script, "sluice run") {
		s.Fatalf("%s runs no job", page)
	}
	return script
}

// onServersOf moves such a script to a remote's own folder.
func (r remote) onServersOf(page string) string {
	return strings.NewReplacer("hdfs:///demo", r.uri, "$HDFS_URI", r.uri, "$S3_URI", "$S3_URI/"+r.uri[strings.LastIndex(r.uri, "/")+1:]).Replace(r.serversScript(page))
}

func TestTheManualsCommandsRunOnHDFSAndS3(t *testing.T) {
	r := newRemote(t, "HDFS_URI")
	r.check(services.Load("s3"))
	r.with("S3_URI=" + os.Getenv("S3_URI")).runScript(r.onServersOf("storage.md"))
}

func manualOnYARN(t *testing.T) {
	r := onYARN(t)
	r.runScript(r.onServersOf("yarn.md"))
}

func TestTheTutorialsCommandsRun(t *testing.T) {
	s := newSite(t)
	s.check(services.Load("postgres"))
	psql, libraries, err := services.Debian(s.Context(), "/usr/lib/postgresql/*/bin/psql", "postgresql-client")
	s.check(err)
	checkout, err := filepath.Abs("../../..")
	s.check(err)
	k, name := newTopics(s), "t"+strings.ToLower(rand.Text())
	k.do("create", name, 1, 2)
	defer k.do("delete", name)
	s.buildClicks("v2/clicks", secondVersion...)

	script := strings.NewReplacer(
		"SLUICE=$PWD", "SLUICE=$CHECKOUT",
		"/demo", "/"+name,
		// A committed file shows that there is a checkpoint to plan from.
		"sleep 2", "timeout 120 sh -c 'until ls sessions/day=2025-03-02/part-*; do sleep 0.2; done'",
		"sluice plan --restore", "cp ~/module/main.go . && sluice plan --restore",
	).Replace(s.serversScript("tutorial.md"))
	printed := s.with(libraries...).with("CHECKOUT="+checkout, "GOSUMDB=off", "KAFKA_BROKERS="+os.Getenv("KAFKA_BROKERS"),
		"POSTGRES_URL="+os.Getenv("POSTGRES_URL")+"&options=-csearch_path%3D"+name).
		runScript("PATH=$PATH:" + filepath.Dir(psql) + "\npsql \"$POSTGRES_URL\" -c 'CREATE SCHEMA " + name + "'\n" + script)
	s.contains(printed, "1,2025-03-01T09:00:00Z,2025-03-01T09:10:00Z,NO,2", "migrated: adds ", "Purchases")
	s.contains(s.run("sluice run convert --input clicks/sessions"), "2,2025-03-02T23:50:00Z,2025-03-03T00:05:00Z,PT,2")
}
