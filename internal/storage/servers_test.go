//go:build services

package storage_test

import (
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/sluice-engine/sluice/internal/services"
)

func TestMain(m *testing.M) {
	if err := services.Load("hdfs", "s3"); err != nil {
		panic(err)
	}
	stores["hdfs"] = func(t *testing.T) place { return under(t, os.Getenv("HDFS_URI")) }
	stores["s3"] = func(t *testing.T) place { return under(t, os.Getenv("S3_URI")) }
	folder, err := os.MkdirTemp("", "hadoop")
	defer os.RemoveAll(folder)
	if err := errors.Join(err, addHadoopSettings(folder, "dfs.blocksize=1m"), os.Setenv("HADOOP_CONF_DIR", folder)); err != nil {
		panic(err)
	}
	_ = flag.Set("test.parallel", "6") // the tests mostly wait
	m.Run()
}

// addHadoopSettings fills a folder with the present settings, and some more.
func addHadoopSettings(folder string, settings ...string) error {
	const file, end = "hdfs-site.xml", "</configuration>"
	err := os.CopyFS(folder, os.DirFS(os.Getenv("HADOOP_CONF_DIR")))
	site, other := os.ReadFile(filepath.Join(folder, file))
	return errors.Join(err, other, os.WriteFile(filepath.Join(folder, file), []byte(strings.Replace(string(site), end, properties(settings...)+end, 1)), 0o600))
}

// setHadoop also gives the test a connection of its own.
func setHadoop(t *testing.T, settings ...string) {
	folder := t.TempDir()
	must(t, addHadoopSettings(folder, settings...))
	t.Setenv("HADOOP_CONF_DIR", folder)
}

// under is a new place on a server.
func under(t *testing.T, root string) place {
	top := at(context.WithoutCancel(t.Context()), t, root+"/test-"+rand.Text())
	t.Cleanup(func() { must(t, top.RemoveAll(top.ctx, top.dir)) })
	return place{top.Store, t, t.Context(), top.dir + "/a/b"}
}

// kill ends a server until the test is over.
func kill(t *testing.T, name string) {
	t.Cleanup(func() { must(t, services.Start(context.WithoutCancel(t.Context()), name)) })
	must(t, services.Kill(name))
}

// vacantAddress is one on loopback where nobody listens.
func vacantAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, listener.Close())
	return listener.Addr().String()
}

func TestADeadRunsLockLapses(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"hdfs", "s3"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := stores[name](t)
			must(t, errors.Join(p.Create(p.ctx, p.dir+"/.lock-v1-9", nil), p.Create(p.ctx, p.dir+"/.lock-v1-10", nil)))
			release, err := p.Lock(p.ctx, p.dir)
			must(t, err)
			release()
			p.want("")
		})
	}
}

func TestAnUnreachableServerIsNamed(t *testing.T) {
	address := vacantAddress(t)
	t.Setenv("AWS_ENDPOINT_URL_S3", "http://"+address)
	var both sync.WaitGroup
	for uri, said := range map[string]string{"hdfs://" + address + "/a": "the NameNode at ", "s3://sluice/a": "the S3 server at http://"} {
		p := at(t.Context(), t, uri)
		both.Go(func() {
			_, err := p.Stat(p.ctx, p.dir)
			if err == nil || !strings.HasPrefix(err.Error(), "stat "+uri+": "+said+address+" has been unavailable") || !strings.HasSuffix(err.Error(), "connection refused") {
				t.Errorf("%s gives %v", uri, err)
			}
		})
	}
	both.Wait()
}
