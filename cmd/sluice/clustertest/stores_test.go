//go:build services

package clustertest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/services"
	"github.com/sluice-engine/sluice/internal/storage"
)

// servers has the one that each variable's URI is on.
var servers = map[string]string{"HDFS_URI": "hdfs", "S3_URI": "s3"}

// remote is a site whose commands can reach a new folder on a server.
type remote struct {
	site
	store     storage.Store
	root, uri string
}

func newRemote(t *testing.T, variable string) remote {
	r := remote{site: newSite(t)}
	r.check(services.Load(servers[variable]))
	for _, name := range []string{"HADOOP_CONF_DIR", "AWS_ENDPOINT_URL_S3", "AWS_REGION", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"} {
		r.site = r.with(name + "=" + os.Getenv(name))
	}
	var err error
	r.uri = os.Getenv(variable) + "/test-" + rand.Text()
	r.store, r.root, err = storage.For(t.Context(), r.uri)
	r.check(err)
	t.Cleanup(func() { r.check(r.store.RemoveAll(context.WithoutCancel(t.Context()), r.root)) })
	return r
}

func onServers(t *testing.T, test func(remote)) {
	t.Parallel()
	for variable, name := range servers {
		t.Run(name, func(t *testing.T) { test(newRemote(t, variable)) })
	}
}

// at is a command line in which @ stands for the folder.
func (r remote) at(line string) string { return strings.ReplaceAll(line, "@", r.uri) }

// files lists all that is under a subfolder. The name of a staged file ends in a question mark.
func (r remote) files(folder string) (names []string) {
	r.Helper()
	infos, err := r.store.List(r.Context(), path.Join(r.root, folder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	staged, other := r.store.ListStaged(r.Context(), path.Join(r.root, folder))
	r.check(errors.Join(err, other))
	for _, info := range infos {
		if name := path.Join(folder, info.Name); info.Dir {
			names = append(names, r.files(name)...)
		} else {
			names = append(names, name)
		}
	}
	for _, leftover := range staged {
		names = append(names, path.Join(folder, path.Base(leftover.Path))+"?")
	}
	return names
}

// parts counts the committed files in the subfolder out.
func (r remote) parts() int {
	return len(slices.DeleteFunc(r.files("out"), func(name string) bool { return !strings.HasSuffix(name, ".csv") }))
}

// expectLedger fetches folders, of which the last must be finished and tidy, and checks them.
func (r remote) expectLedger(folders ...string) {
	r.Helper()
	for i, folder := range folders {
		for _, name := range r.files(folder) {
			if strings.HasSuffix(name, "?") || i == len(folders)-1 && strings.Contains(name, "/.") {
				r.Fatalf("%s was left", name)
			}
			content, err := storage.ReadFile(r.Context(), r.store, path.Join(r.root, name))
			r.check(err)
			r.write(path.Join(folder, path.Base(name)), string(content))
		}
	}
	r.site.expectLedger(folders...)
}

// expectNoSecret searches the folder on the server, and all that commands have printed and daemons have kept.
func (r remote) expectNoSecret() {
	r.Helper()
	secret := os.Getenv("AWS_SECRET_ACCESS_KEY") // none is loaded for HDFS alone
	search := func(name string, content []byte, err error) {
		if secret != "" && strings.Contains(string(content), secret) || err != nil && !errors.Is(err, fs.ErrNotExist) {
			r.Errorf("%s holds the secret key, or cannot be read: %v", name, err)
		}
	}
	for _, name := range r.files("") {
		content, err := storage.ReadFile(r.Context(), r.store, path.Join(r.root, name))
		search(name, content, err)
	}
	r.check(filepath.WalkDir(r.dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			content, err := os.ReadFile(name)
			search(name, content, err)
		}
		return nil // a daemon may be tidying up
	}))
}

// filedJob puts the ledger's numbers on the server, and returns the command that counts them.
func (r remote) filedJob() func(engineFlags, jobFlags string) string {
	numbers := []byte("Number\n")
	for n := range ledgerRows {
		numbers = fmt.Appendln(numbers, n)
	}
	r.check(r.store.Create(r.Context(), r.root+"/numbers.csv", numbers))
	return func(engineFlags, jobFlags string) string {
		return r.at("sluice run --mode streaming --checkpoint-interval 200ms " + engineFlags + " userjob --kind filed --input @/numbers.csv " + jobFlags)
	}
}

// startCommitting returns once a command has committed more than there was.
func (r remote) startCommitting(line string) *process {
	r.Helper()
	before := r.parts()
	p := r.start(line)
	r.await("more output", func() bool { return r.parts() > before+4 || p.hasEnded() })
	if p.hasEnded() {
		r.Fatalf("%q ended early", line)
	}
	return p
}

// slowly makes the ledger last 150 s, of which a test needs a few.
const slowly = " --max-rate 40"

func TestAJobOnAServerResumesAfterKills(t *testing.T) {
	onServers(t, func(r remote) {
		job := r.filedJob()
		for i, jobFlags := range []string{"--roll-age 1s", "", "--roll-age 500ms"} {
			p := r.startCommitting(job(fmt.Sprint("--checkpoint-dir @/c -p ", 1+i, slowly), "--output @/out "+jobFlags))
			r.signal(syscall.SIGKILL, p.Process.Pid)
			<-p.ended
		}
		r.contains(r.run(r.at("sluice state inspect @/c")), r.at("@/c/log/"), "seen")
		r.run(job("--checkpoint-dir @/c -p 2", "--output @/out"), r.at("@/c/log/"))
		r.expectLedger("out")
		r.expectNoSecret()
	})
}

func TestARunThatStalledOnAServerIsFencedOff(t *testing.T) {
	onServers(t, func(r remote) {
		job := r.filedJob()
		stalled := r.startCommitting(job("--checkpoint-dir @/c -p 2"+slowly, "--output @/out --roll-age 1s"))
		r.refuses(1, job("--checkpoint-dir @/c", "--output @/out"), "in use by another run")
		r.signal(syscall.SIGSTOP, stalled.Process.Pid)
		r.run(job("--checkpoint-dir @/c -p 2", "--output @/out"))
		r.expectLedger("out")
		committed := r.parts()
		r.signal(syscall.SIGCONT, stalled.Process.Pid)
		if stalled.expect(1); r.parts() != committed {
			r.Errorf("%d parts became %q", committed, r.files("out"))
		}
	})
}

func TestASavepointOnAServer(t *testing.T) {
	onServers(t, func(r remote) {
		job := r.filedJob()
		first := r.startCommitting(job("--checkpoint-dir @/c --savepoint @/saved -p 2"+slowly, "--output @/out"))
		r.signal(syscall.SIGTERM, first.Process.Pid)
		first.expect(0, r.at("@/saved/savepoint-1"))
		r.check(r.store.RemoveAll(r.Context(), r.root+"/c"))
		r.run(job("--checkpoint-dir @/d --restore @/saved -p 3 --state badger", "--output @/rest"))
		r.expectLedger("out", "rest")
	})
}

func TestAClusterOnAServerRecoversFromKills(t *testing.T) {
	onServers(t, func(r remote) {
		c := newCluster(r.site, 3, 1, "")
		client := c.start(r.at("sluice run -p 2 --restarts 20 --mode streaming --checkpoint-dir @/c --checkpoint-interval 200ms userjob --output @/out") + c.hold("read"))
		victim := c.visitors("read", 2)[0]
		c.await("committed output", func() bool { return r.parts() > 0 })
		c.signal(syscall.SIGKILL, c.taskManagers[victim.node].Process.Pid)
		c.awaitJob("userjob", "a restart", func(job api.Job) bool { return job.Restarts > 0 })
		c.signal(syscall.SIGKILL, c.jobManager.Process.Pid)
		c.startJobManager()
		c.openGate()
		client.expect(0, "userjob finished")
		r.expectLedger("out")
		c.run("sluice status --json userjob")
		c.run(r.at("sluice plan --json --checkpoint-dir @/c userjob --output @/out"))
		r.expectNoSecret()
	})
}

func TestABatchJobOnAServer(t *testing.T) {
	onServers(t, func(r remote) {
		const words = "sluice gen wordcount --rows 130000 --output " // more than a split of S3's
		r.run(words + "words")
		r.run(r.at(words + "@/in/words.txt"))
		r.refuses(1, r.at(words+"@/in/words.txt"), "--overwrite")
		r.run(r.at("sluice run -p 2 wordcount --input @/i?/*.txt --output @/out"))
		r.refuses(1, r.at("sluice run wordcount --input @/in --output @/out"), "already holds output")
		r.refuses(1, r.at("sluice run wordcount --input @/in --output @/in --overwrite"), "the job's own input")
		r.refuses(1, r.at("sluice run wordcount --input @/none"), r.at("input @/none: file does not exist"))
		r.run(r.at("sluice run -p 3 wordcount --input @/in --output @/out --overwrite"))
		sorted := func(line string) []string { return slices.Sorted(strings.Lines(r.run(line))) }
		if got, want := sorted(r.at("sluice run convert --input @/out")), sorted("sluice run wordcount --input words"); !slices.Equal(got, want) || len(r.files("out")) != 4 {
			r.Errorf("%q have %d rows, which are not the %d from a local file", r.files("out"), len(got), len(want))
		}
		// A task that fails leaves nothing.
		r.refuses(1, r.at("sluice run -p 2 userjob --panic-at 5999 --output @/failed"), "cannot count")
		if left := r.files("failed"); left != nil {
			r.Errorf("%q were left", left)
		}
	})
}

func TestADeniedOutputIsOneMessage(t *testing.T) {
	onServers(t, func(r remote) {
		r.run(r.at("sluice gen greenbuildings --rows 100 --output @/in.csv"))
		guest := r.with("HADOOP_USER_NAME=guest").with("AWS_ACCESS_KEY_ID=reader").with("AWS_SECRET_ACCESS_KEY=" + os.Getenv("S3_READER_SECRET"))
		for _, mode := range []string{"batch", "streaming --checkpoint-dir checkpoints"} {
			p := guest.start(r.at("sluice run --mode " + mode + " greenbuildings --input @/in.csv --output @/out"))
			if p.expect(1, r.at("output @/out cannot be written"), "permission denied"); strings.Count(p.said(), "permission denied") != 1 {
				r.Errorf("in %s mode it said\n%s", mode, p.said())
			}
		}
	})
}

func TestAPatternOnAServerThatRefusesIsNotSaidToMatchNothing(t *testing.T) {
	r := newRemote(t, "S3_URI")
	r.with("AWS_SECRET_ACCESS_KEY=wrong").refuses(1, r.at("sluice run wordcount --input @/*.txt"), r.at("failed: input @/*.txt"), "permission denied")
}

func TestAPasswordInAURIGoesNowhere(t *testing.T) {
	r := newRemote(t, "S3_URI")
	c, uri := newCluster(r.site, 1, 1, ""), "s3://sluice:"+os.Getenv("AWS_SECRET_ACCESS_KEY")+"@sluice/data"
	c.refuses(2, "sluice run wordcount --input "+uri, "credentials go in AWS_ACCESS_KEY_ID")
	c.refuses(1, "sluice run userjob --output "+uri, "credentials go in AWS_ACCESS_KEY_ID")
	c.refuses(2, "sluice run --checkpoint-dir "+uri+" userjob", "credentials go in AWS_ACCESS_KEY_ID")
	c.run("sluice list --json")
	r.expectNoSecret()
}
