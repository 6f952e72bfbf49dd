package clustertest

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-engine/sluice/internal/api"
)

// expectNowhere looks for a password in every file of a site.
func (s site) expectNowhere(password string) {
	s.check(filepath.WalkDir(s.dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if content, _ := os.ReadFile(path); strings.Contains(string(content), password) {
				s.Errorf("%s has the password", path)
			}
		}
		return nil
	}))
}

func TestASecretIsReadWhereTheJobRunsAndKeptNowhere(t *testing.T) {
	const password = "open-sesame-4711"
	c := newCluster(newSite(t).with("KEY="+password), 1, 1, "")
	c.write("key", password+"\n")
	for _, where := range []site{c.alone, c.with("KEY=")} {
		for _, reference := range []string{"env:KEY", "file:key"} {
			where.refuses(1, "sluice run --env GREETING=a,b=c --env OTHER= --secret key="+reference+" --secret other=env:KEY userjob --kind blab",
				"a,b=c, : fails with the 16 bytes of [secret ")
		}
		where.refuses(1, "sluice run --secret key=file:absent userjob --kind blab", "the secret key is missing")
		where.refuses(2, "sluice run userjob --kind blab", "the job needs the secret key")
		where.refuses(2, "sluice run --secret key="+password+" wordcount --input key", "never as its value")
		where.refuses(2, "sluice run --env OWN="+password+" --secret key=env:OWN userjob --kind blab", "cannot set OWN")
		where.refuses(2, "sluice run --env OWN="+password+" --secret key=env:OWN wordcount --input key", "cannot set OWN")
		where.refuses(2, "sluice run --env SLUICE_NAME=x userjob", "the engine's")
	}
	// What a worker prints goes another way than its failure, and is dropped once the job has ended.
	id := c.detach("--secret key=file:key userjob --kind blab" + c.hold("printed"))
	c.await("its last words", func() bool { return strings.Contains(c.run("sluice logs "+id), "prints [secret key]") })
	c.openGate()
	c.awaitJob(id, "to fail", func(job api.Job) bool { return job.Status == api.Failed })
	c.run("sluice logs " + id)
	c.check(os.Remove(c.path("key")))
	c.expectNowhere(password)
}
