package storage_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/sluice-engine/sluice/internal/storage"
	"github.com/sluice-engine/sluice/internal/storage/memfs"
)

// place is a folder, not yet made, in a store.
type place struct {
	storage.Store
	t   *testing.T
	ctx context.Context
	dir string
}

func inMemory(t *testing.T, disk *memfs.FS) place {
	return at(storage.WithFileSystem(t.Context(), disk), t, "/a/b")
}

func at(ctx context.Context, t *testing.T, uri string) place {
	store, dir, err := storage.For(ctx, uri)
	must(t, err)
	return place{store, t, ctx, dir}
}

// stores are held to one contract. The build tag services adds HDFS and S3.
var stores = map[string]func(*testing.T) place{
	"os":     func(t *testing.T) place { return at(t.Context(), t, t.TempDir()+"/a/b") },
	"memory": func(t *testing.T) place { return inMemory(t, memfs.New()) },
}

func onEach(t *testing.T, test func(*testing.T, place)) {
	for name, open := range stores {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, open(t))
		})
	}
}

func (p place) is(scheme string) bool { return strings.HasPrefix(p.URI(p.dir), scheme) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantCause(t *testing.T, err, cause error) {
	t.Helper()
	if !errors.Is(err, cause) {
		t.Fatalf("got error %v, want %v", err, cause)
	}
}

// content describes the folder as "name=content" for each file, then "(name)"
// for each staged file.
func (p place) content() string {
	var words []string
	infos, err := p.List(p.ctx, p.dir)
	if !errors.Is(err, fs.ErrNotExist) {
		must(p.t, err)
	}
	for _, info := range infos {
		data, err := storage.ReadFile(p.ctx, p, p.dir+"/"+info.Name)
		must(p.t, err)
		words = append(words, info.Name+"="+string(data))
	}
	staged, err := p.ListStaged(p.ctx, p.dir)
	must(p.t, err)
	for _, leftover := range staged {
		words = append(words, "("+filepath.Base(leftover.Path)+")")
	}
	return strings.Join(words, " ")
}

func (p place) want(choices ...string) {
	p.t.Helper()
	if got := p.content(); !slices.Contains(choices, got) {
		p.t.Fatalf("the folder holds %q, want one of %q", got, choices)
	}
}

func (p place) stage(name, text string) storage.Staged {
	file, err := p.Stage(p.ctx, p.dir+"/"+name)
	must(p.t, err)
	p.t.Cleanup(file.Abandon)
	_, err = io.WriteString(file, text)
	must(p.t, err)
	return file
}

func TestFor(t *testing.T) {
	const badHDFS = "hdfs:// must be followed by a nameservice, or a host and port, or nothing; a user's name goes in HADOOP_USER_NAME"
	setHadoopSite(t)
	setS3(t, "http://127.0.0.1:1")
	here, err := os.Getwd()
	must(t, err)
	for uri, want := range map[string]string{
		"/a/b/":               "/a/b",
		"a:b%20":              here + "/a:b%20",
		"file:///a%20b":       "/a b",
		"FILE://localhost/a":  "/a",
		"file://data/a":       "file://data/a is not a file URI such as file:///data/input",
		"ftp://me:secret@h/a": "ftp:// is not supported: give a local path, or a file://, hdfs:// or s3:// URI",
		"":                    "the path is empty",

		"hdfs://127.0.0.1:1/a//%20?/": "/a/%20?",
		"hdfs://me:secret@h/a":        badHDFS,
		"hdfs://me:sec/ret@h/a":       badHDFS,
		"S3A://bucket":                "/",
		"s3://me:sec/ret@bucket/a":    "s3:// must be followed by a bucket's name; credentials go in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and a server in AWS_ENDPOINT_URL_S3",
		"s3:///a":                     `"" is not the name of a bucket, as in s3://bucket/data`,
	} {
		_, got, err := storage.For(t.Context(), uri)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("For(%q) gives %q, want %q", uri, got, want)
		}
	}
}

func TestOneOfManyCreatorsWins(t *testing.T) {
	onEach(t, func(t *testing.T, p place) {
		var winner atomic.Int64
		var group sync.WaitGroup
		for i := range int64(8) {
			group.Go(func() {
				err := p.Create(p.ctx, p.dir+"/f", fmt.Append(nil, i+1))
				if err == nil && !winner.CompareAndSwap(0, i+1) || err != nil && !errors.Is(err, fs.ErrExist) {
					t.Errorf("creator %d got %v", i, err)
				}
			})
		}
		group.Wait()
		wantCause(t, p.Create(p.ctx, p.dir+"/f", nil), fs.ErrExist)
		p.want(fmt.Sprint("f=", winner.Load()))
	})
}

func TestOpenAtOffset(t *testing.T) {
	onEach(t, func(t *testing.T, p place) {
		must(t, p.Create(p.ctx, p.dir+"/f", []byte("abcd")))
		for offset, want := range map[int64]string{0: "abcd", 3: "d", 4: "", 9: ""} {
			file, err := p.Open(p.ctx, p.dir+"/f", offset)
			must(t, err)
			got, err := io.ReadAll(file)
			must(t, errors.Join(err, file.Close()))
			if string(got) != want {
				t.Errorf("from %d: got %q, want %q", offset, got, want)
			}
		}
		_, err := p.Open(p.ctx, p.dir+"/g", 0)
		wantCause(t, err, fs.ErrNotExist)
		if !p.is("s3:") {
			wantCause(t, p.Create(p.ctx, p.dir+"/f/g", nil), syscall.ENOTDIR)
		}
	})
}

func TestPublish(t *testing.T) {
	onEach(t, func(t *testing.T, p place) {
		name := "f é+%2F?&"
		if p.is("/") {
			name += "\xff" // servers take only UTF-8
		}
		file, lost, rival := p.stage(name, "one"), p.stage("g", "two"), p.stage(name, "won")
		must(t, errors.Join(file.Close(), lost.Close(), rival.Close()))
		p.want(fmt.Sprintf("(%s) (%[1]s) (g)", name))
		for range 2 {
			must(t, p.Publish(p.ctx, file.Ticket()))
			must(t, p.Discard(p.ctx, lost.Ticket(), file.Ticket()))
		}
		wantCause(t, p.Publish(p.ctx, lost.Ticket()), fs.ErrNotExist)
		wantCause(t, p.Publish(p.ctx, rival.Ticket()), fs.ErrExist)
		p.want(fmt.Sprintf("%s=one (%[1]s)", name))
		if err := p.Discard(p.ctx, storage.Ticket(`local1 "/etc" 0 true`)); err == nil {
			t.Error("a ticket for a file that was never staged was accepted")
		}
	})
}

func TestPublishIsOutOfAZombiesReach(t *testing.T) {
	onEach(t, func(t *testing.T, p place) {
		for _, before := range []string{"", " late"} {
			file := p.stage("f", "kept")
			must(t, file.Sync())
			_, err := io.WriteString(file, before)
			must(t, errors.Join(err, p.Publish(p.ctx, file.Ticket())))
			_, _ = io.WriteString(file, " later") // a server may refuse it
			_ = file.Close()
			p.want("f=kept")
			must(t, p.RemoveAll(p.ctx, p.dir))
		}
	})
}

func TestLargeAndEmptyFiles(t *testing.T) {
	onEach(t, func(t *testing.T, p place) {
		content := noise(12 << 20)
		// The lengths fall on and beside the ends of S3's parts and of the test cluster's blocks.
		for name, ends := range map[string][]int{"empty": {0}, "even": {5 << 20}, "synced": {1, 5<<20 - 1, 5<<20 + 1, 11 << 20, 11<<20 + 700}} {
			file, from := p.stage(name, ""), 0
			for _, end := range ends {
				_, err := file.Write(content[from:end])
				must(t, errors.Join(err, file.Sync(), file.Sync()))
				from = end
			}
			ticket := file.Ticket()
			if name == "synced" {
				_, err := file.Write(content[from:])
				must(t, err)
			}
			must(t, errors.Join(file.Close(), p.Publish(p.ctx, ticket)))
			for _, offset := range []int{0, from / 2, max(from-1, 0), from} {
				p.wantBytes(name, offset, content[offset:from])
			}
		}
	})
}

func noise(size int) []byte {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content) // it cannot fail
	return content
}

func (p place) wantBytes(name string, offset int, want []byte) {
	p.t.Helper()
	file, err := p.Open(p.ctx, p.dir+"/"+name, int64(offset))
	must(p.t, err)
	got, err := io.ReadAll(file)
	if must(p.t, errors.Join(err, file.Close())); !bytes.Equal(got, want) {
		p.t.Fatalf("%s from %d gives %d bytes, which are not the %d written", name, offset, len(got), len(want))
	}
}

func TestFolders(t *testing.T) {
	onEach(t, func(t *testing.T, p place) {
		_, err := p.Stat(p.ctx, p.dir)
		wantCause(t, err, fs.ErrNotExist)
		staged, file := p.stage("hidden/f", "abc"), p.stage("a.b", "abc")
		must(t, errors.Join(staged.Close(), file.Close(), p.Publish(p.ctx, file.Ticket()), p.Create(p.ctx, p.dir+"/a/f", nil)))
		_ = p.Remove(p.ctx, p.dir+"/a") // which must spare a folder that holds something
		_ = p.Remove(p.ctx, p.dir+"/a", p.dir+"/hidden")
		infos, err := p.List(p.ctx, p.dir)
		if must(t, err); len(infos) != 3 {
			t.Fatalf("listed %+v", infos)
		}
		for i, name := range []string{"a", "a.b", "hidden"} {
			info, err := p.Stat(p.ctx, p.dir+"/"+name)
			if must(t, err); info.Name != name || info.Dir != (i != 1) || info != infos[i] || !info.Dir && info.Size != 3 {
				t.Errorf("%s is %+v, and was listed as %+v", name, info, infos[i])
			}
		}
		if store, path, err := storage.For(p.ctx, p.URI(p.dir)); err != nil || path != p.dir || store.URI(path) != p.URI(p.dir) {
			t.Errorf("%s leads to %q, %v", p.URI(p.dir), path, err)
		}
		must(t, errors.Join(p.Remove(p.ctx, p.dir+"/a.b", p.dir+"/none"), p.RemoveAll(p.ctx, p.dir), p.RemoveAll(p.ctx, p.dir)))
		_, err = p.Stat(p.ctx, p.dir)
		wantCause(t, err, fs.ErrNotExist)
		wantCause(t, p.Publish(p.ctx, staged.Ticket()), fs.ErrNotExist)
	})
}

func TestLeftoversAreDiscardedAfterACancellation(t *testing.T) {
	onEach(t, func(t *testing.T, p place) {
		closed, open := p.stage("f", "one"), p.stage("g", "two")
		must(t, errors.Join(closed.Close(), open.Sync()))
		ctx, cancel := context.WithCancel(p.ctx)
		cancel()
		for _, want := range []bool{true, false} {
			if staged, err := p.IsStaged(p.ctx, open.Ticket()); staged != want || err != nil {
				t.Fatalf("IsStaged gives %v, %v", staged, err)
			}
			place{p.Store, t, ctx, p.dir}.discardLeftovers()
		}
		p.want("")
		wantCause(t, p.Publish(p.ctx, closed.Ticket()), fs.ErrNotExist)
		wantCause(t, p.Publish(p.ctx, open.Ticket()), fs.ErrNotExist)
	})
}

func TestTruncatedStagedFileIsRefused(t *testing.T) {
	p := at(t.Context(), t, t.TempDir())
	file := p.stage("f", "whole")
	must(t, file.Close())
	names, err := filepath.Glob(p.dir + "/.f.*")
	must(t, errors.Join(err, os.Truncate(names[0], 2)))
	if err := p.Publish(p.ctx, file.Ticket()); err == nil || !strings.Contains(err.Error(), "2 of its 5 bytes") {
		t.Fatalf("got %v", err)
	}
}

func TestLock(t *testing.T) {
	onEach(t, func(t *testing.T, p place) {
		for range 2 {
			release, err := p.Lock(p.ctx, p.dir)
			must(t, err)
			_, err = p.Lock(p.ctx, p.dir)
			wantCause(t, err, storage.ErrLocked)
			release()
			release()
		}
		p.want("")
	})
}

func TestLinks(t *testing.T) {
	p := at(t.Context(), t, t.TempDir())
	must(t, p.Create(p.ctx, p.dir+"/kept/f", []byte("abc")))
	must(t, os.Mkdir(p.dir+"/links", 0o777))
	for name, target := range map[string]string{"broken": "none", "dir": "../kept", "file": "../kept/f"} {
		must(t, os.Symlink(target, p.dir+"/links/"+name))
	}
	infos, err := p.List(p.ctx, p.dir+"/links")
	must(t, err)
	if !infos[0].Special || !infos[1].Dir || !infos[1].Link || infos[2].Size != 3 || infos[2].Name != "file" {
		t.Errorf("got %+v", infos)
	}
	root, err := filepath.EvalSymlinks(p.dir)
	must(t, err)
	if got, err := p.Resolve(p.ctx, p.dir+"/links/dir/x/y"); got != root+"/kept/x/y" {
		t.Errorf("resolved to %q, %v", got, err)
	}
	must(t, p.RemoveAll(p.ctx, p.dir+"/links"))
	_, err = p.Stat(p.ctx, p.dir+"/links")
	wantCause(t, err, fs.ErrNotExist)
	at(p.ctx, t, p.dir+"/kept").want("f=abc")
}

// atEveryCrash runs act with a crash at each of its operations, and after its
// last, and checks many outcomes of each crash.
func atEveryCrash(t *testing.T, prepare func(place), act func(place) error, check func(p place, done bool)) {
	for n, done := 1, false; !done; n++ {
		disk := memfs.New()
		prepare(inMemory(t, disk))
		disk.CrashAt(n)
		err := act(inMemory(t, disk))
		if done = err == nil; !done {
			wantCause(t, err, memfs.ErrCrashed)
		}
		check(inMemory(t, disk.Crash()), done)
		for seed := range uint64(40) {
			check(inMemory(t, disk.CrashRandomly(seed)), done)
		}
	}
}

func (p place) discardLeftovers() {
	leftovers, err := p.ListStaged(p.ctx, p.dir)
	must(p.t, err)
	for _, leftover := range leftovers {
		must(p.t, p.Discard(p.ctx, leftover.Ticket))
	}
}

func TestCreateIsAtomicAndDurable(t *testing.T) {
	for _, text := range []string{"", "whole"} {
		atEveryCrash(t, func(place) {},
			func(p place) error { return p.Create(p.ctx, p.dir+"/f", []byte(text)) },
			func(p place, done bool) {
				if done {
					p.want("f=" + text)
				}
				p.discardLeftovers()
				p.want("", "f="+text)
			})
	}
}

func TestPublishSurvivesCrashes(t *testing.T) {
	var tickets []storage.Ticket
	atEveryCrash(t,
		func(p place) {
			closed, open := p.stage("f", "one"), p.stage("g", "two")
			must(t, errors.Join(closed.Close(), open.Sync()))
			_, err := io.WriteString(open, " late")
			must(t, err)
			tickets = []storage.Ticket{closed.Ticket(), open.Ticket()}
		},
		func(p place) error { return p.Publish(p.ctx, tickets...) },
		func(p place, done bool) {
			if !done {
				must(t, p.Publish(p.ctx, tickets...))
				p.discardLeftovers()
			}
			p.want("f=one g=two")
		})
}

func TestRemovalIsDurable(t *testing.T) {
	atEveryCrash(t,
		func(p place) {
			must(t, errors.Join(p.Create(p.ctx, p.dir+"/f", nil), p.Create(p.ctx, p.dir+"/sub/g", nil)))
		},
		func(p place) error {
			return errors.Join(p.Remove(p.ctx, p.dir+"/f", p.dir+"/none"), p.RemoveAll(p.ctx, p.dir+"/sub"))
		},
		func(p place, done bool) {
			if done {
				p.want("")
			}
		})
}

func TestFullDisk(t *testing.T) {
	disk := memfs.New()
	p := inMemory(t, disk)
	file := p.stage("f", "kept")
	must(t, file.Sync())
	disk.SetFull(true)
	_, err := io.WriteString(file, "more")
	wantCause(t, err, syscall.ENOSPC)
	wantCause(t, p.Create(p.ctx, p.dir+"/g", []byte("g")), syscall.ENOSPC)
	disk.SetFull(false)
	wantCause(t, file.Close(), syscall.ENOSPC)
	must(t, p.Publish(p.ctx, file.Ticket()))
	disk.FailAt(2, syscall.ENOSPC)
	wantCause(t, p.Create(p.ctx, p.dir+"/g", []byte("g")), syscall.ENOSPC)
	p.want("f=kept")
}
