//go:build services

package storage_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/sluice-engine/sluice/internal/services"
	"github.com/sluice-engine/sluice/internal/storage"
)

const hadoopShell = "org.apache.hadoop.fs.FsShell"

func TestHadoopAndSluiceReadEachOthersFiles(t *testing.T) {
	t.Parallel()
	p, content := stores["hdfs"](t), noise(3<<20+17)
	must(t, p.Create(p.ctx, p.dir+"/ours", content))
	must(t, services.Hadoop(p.ctx, hadoopShell, "-Ddfs.blocksize=64k", "-cp", p.dir+"/ours", p.dir+"/theirs"))
	for _, offset := range []int{64<<10 + 100, 1000, 0, 2 << 20} {
		p.wantBytes("theirs", offset, content[offset:])
	}
	blocks, err := p.Blocks(p.ctx, p.dir+"/theirs")
	if must(t, err); len(blocks) != 49 || blocks[48].Offset != 3<<20 || blocks[48].Length != 17 {
		t.Fatalf("the blocks are %v", blocks)
	}
	for _, block := range blocks {
		// Hadoop puts the second copy in another rack.
		hosts, racks := storage.Holders(blocks, block.Offset, block.Length)
		if !slices.Equal(racks, []string{"/rack-1", "/rack-2"}) || len(hosts) != 2 || hosts[1] != services.DataNodes[2].Host {
			t.Fatalf("a block is on %q in %q", hosts, racks)
		}
	}
}

func TestErasureCodingIsRefused(t *testing.T) {
	t.Parallel()
	const admin, policy = "org.apache.hadoop.hdfs.tools.ECAdmin", "XOR-2-1-1024k"
	p := stores["hdfs"](t)
	must(t, p.Create(p.ctx, p.dir+"/plain", []byte("abc")))
	must(t, services.Hadoop(p.ctx, admin, "-enablePolicy", "-policy", policy))
	must(t, services.Hadoop(p.ctx, admin, "-setPolicy", "-policy", policy, "-path", p.dir))
	must(t, services.Hadoop(p.ctx, hadoopShell, "-cp", p.dir+"/plain", p.dir+"/coded"))
	_, err := p.Open(p.ctx, p.dir+"/coded", 0)
	wantSaid(t, err, p.URI(p.dir+"/coded"), "erasure coding is not supported")
	wantSaid(t, p.Create(p.ctx, p.dir+"/new", []byte("abc")), "erasure coding is not supported")
}

func TestAFileThatHadoopIsCopyingIsNotListed(t *testing.T) {
	p := stores["hdfs"](t)
	must(t, p.Create(p.ctx, p.dir+"/f._COPYING_", nil))
	p.want("")
}

func TestAUserWithoutPermissionIsNamed(t *testing.T) {
	owner := stores["hdfs"](t)
	must(t, owner.Create(owner.ctx, owner.dir+"/f", nil))
	t.Setenv("HADOOP_USER_NAME", "guest")
	p := at(t.Context(), t, "hdfs://"+owner.dir)
	p.want("f=")
	err := p.Create(p.ctx, p.dir+"/g", nil)
	wantCause(t, err, fs.ErrPermission)
	wantSaid(t, err, p.URI(p.dir+"/g"), "the user guest")
}

func TestADataNodeDies(t *testing.T) {
	setHadoop(t, "dfs.replication=3", "dfs.blocksize=6m")
	p, content := stores["hdfs"](t), noise(72<<20)
	must(t, p.Create(p.ctx, p.dir+"/f", content))
	// The NameNode shuffles the copies, so some of these are served by the node that dies, and all are sent to it later.
	var readers []io.Reader
	for i := range 6 {
		file, err := p.Open(p.ctx, p.dir+"/f", 0)
		must(t, err)
		defer file.Close()
		head := make([]byte, i*300_000)
		_, err = io.ReadFull(file, head)
		must(t, err)
		readers = append(readers, io.MultiReader(bytes.NewReader(head), file))
	}
	interrupted := p.stage("interrupted", "kept")
	must(t, interrupted.Sync())

	kill(t, services.DataNodes[0].Name)
	for _, file := range readers {
		if got, err := io.ReadAll(file); err != nil || !bytes.Equal(got, content) {
			t.Fatalf("read %d bytes, which are not the %d written: %v", len(got), len(content), err)
		}
	}
	_, err := io.WriteString(interrupted, " lost")
	wantSaid(t, cmp.Or(err, interrupted.Close()), p.URI(p.dir), "pipeline")
	must(t, p.Publish(p.ctx, interrupted.Ticket()))
	p.wantBytes("interrupted", 0, []byte("kept"))
	// The NameNode still counts on the dead node, and would put every new block there.
	must(t, p.Create(p.ctx, p.dir+"/g", content[:300_000]))
	p.wantBytes("g", 0, content[:300_000])
}

func TestANameNodeFailsOver(t *testing.T) {
	t.Parallel()
	ctx, first, second := context.WithoutCancel(t.Context()), services.NameNodePair[0], services.NameNodePair[1]
	must(t, services.SetActive(ctx, first, true))
	t.Cleanup(func() { must(t, errors.Join(services.SetActive(ctx, second, false), services.Start(ctx, first))) })
	p, content := under(t, os.Getenv("HDFS_PAIR_URI")), noise(3<<20)
	must(t, p.Create(p.ctx, p.dir+"/before", content))
	across := p.stage("across", string(content[:1500_000]))
	must(t, across.Sync())

	must(t, services.Kill(first))
	failedOver := make(chan error)
	go func() { failedOver <- services.SetActive(ctx, second, true) }()
	_, err := across.Write(content[1500_000:])
	must(t, errors.Join(err, across.Close(), <-failedOver))
	must(t, errors.Join(p.Publish(p.ctx, across.Ticket()), p.Create(p.ctx, p.dir+"/after", content)))
	wantCause(t, p.Create(p.ctx, p.dir+"/before", []byte("another")), fs.ErrExist)
	for _, name := range []string{"before", "across", "after"} {
		p.wantBytes(name, 0, content)
	}
}

// loseReply relays connections to a server, but hangs up on the first reply to a method.
func loseReply(t *testing.T, server, method string) (address string, lost *atomic.Bool) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	lost = new(atomic.Bool)
	relay := func(client, upstream net.Conn) {
		var doomed atomic.Bool
		go func() {
			defer upstream.Close()
			_, _ = io.Copy(writerFunc(func(p []byte) (int, error) {
				doomed.Store(bytes.Contains(p, []byte(method)) && !lost.Swap(true))
				return upstream.Write(p)
			}), client)
		}()
		defer client.Close()
		_, _ = io.Copy(writerFunc(func(p []byte) (int, error) {
			if doomed.Load() {
				return 0, net.ErrClosed
			}
			return client.Write(p)
		}), upstream)
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			if upstream, err := net.Dial("tcp", server); err == nil {
				go relay(client, upstream)
			}
		}
	}()
	return listener.Addr().String(), lost
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestALostReplyFromTheNameNodeChangesNothing(t *testing.T) {
	t.Parallel()
	// The library shuns a NameNode for five seconds after a failure, so these wait side by side.
	var all sync.WaitGroup
	defer all.Wait()
	for _, method := range []string{"mkdirs", "create", "addBlock", "fsync", "updateBlockForPipeline", "complete", "append", "rename2"} {
		all.Go(func() {
			t.Run(method, func(t *testing.T) {
				address, lost := loseReply(t, strings.TrimPrefix(os.Getenv("HDFS_URI"), "hdfs://"), method)
				p, content := under(t, "hdfs://"+address), noise(1500_000)
				must(t, p.Create(p.ctx, p.dir+"/f", content))
				if p.want("f=" + string(content)); !lost.Load() {
					t.Error("no reply was lost")
				}
			})
		})
	}
}
