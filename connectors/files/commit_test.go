package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice-engine/sluice/connectors/lines"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/storage"
	"github.com/sluice-engine/sluice/internal/storage/memfs"
)

const outDir = "/data/out"

// A rig plays the engine's part for a sink with two subtasks. The second subtask
// finishes after the first step, and each step ends in a checkpoint.
type rig struct {
	ancestors []dataflow.CheckpointID
	t         *testing.T
	disk      *memfs.FS
	options   []dataflow.Option
	steps     int

	// What the engine keeps in its checkpoint folder.
	run        dataflow.RunID
	step       int
	checkpoint dataflow.Commit[piece]
}

func newRig(t *testing.T, steps int, options ...dataflow.Option) *rig {
	return &rig{t: t, disk: memfs.New(), options: options, steps: steps, run: dataflow.RunID{Job: "new"}}
}

// on returns the same job, with the same checkpoint, on another disk.
func (r rig) on(disk *memfs.FS) *rig {
	r.disk = disk
	return &r
}

func (r *rig) context() context.Context { return storage.WithFileSystem(r.t.Context(), r.disk) }

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) newSink() sink[string] {
	out, _, err := newOutput(lines.Text(), r.options)
	r.must(err)
	return newSink(&job{}, outDir, out)
}

func recordsOf(step, subtask int) []string {
	if subtask == 1 && step > 0 {
		return nil
	}
	return []string{fmt.Sprint("a", step, subtask), fmt.Sprint("b", step, subtask)}
}

func recordsBefore(steps int) (records []string) {
	for step := range steps {
		records = slices.Concat(records, recordsOf(step, 0), recordsOf(step, 1))
	}
	slices.Sort(records)
	return records
}

// runUntil recovers and then runs the job until a step has been committed.
func (r *rig) runUntil(s sink[string], until int) (err error) {
	ctx := r.context()
	r.run.Epoch++
	current := run{RunID: r.run, resumed: r.step > 0, lineage: r.ancestors}
	if current.resumed {
		again := r.checkpoint
		again.Closed = true
		if err := s.folder.commit(ctx, current, again); err != nil || again.Last {
			return err
		}
	}
	if err := s.folder.begin(ctx, current); err != nil {
		return err
	}
	var writers [2]*writer[string]
	for i := range writers {
		writers[i], err = s.newWriter(ctx, r.run, i)
		r.must(err)
		defer func() { err = errors.Join(err, writers[i].Close()) }()
	}
	for r.step < until {
		last := r.step+1 == r.steps
		commit := dataflow.Commit[piece]{First: r.step == 0, Closed: last, Last: last}
		for i, w := range writers {
			if records := recordsOf(r.step, i); records != nil {
				if err := w.Write(records); err != nil {
					return err
				}
				if last || i == 1 {
					if err := w.EndPieces(); err != nil {
						return err
					}
				}
				pieces, err := w.Prepare()
				if err != nil {
					return err
				}
				commit.Prepared = append(commit.Prepared, pieces...)
			}
		}
		r.step, r.checkpoint = r.step+1, commit
		if err := s.folder.commit(ctx, current, commit); err != nil {
			return err
		}
	}
	return nil
}

func (r *rig) finish() error { return r.runUntil(r.newSink(), r.steps) }

// files returns the content of every file under /, hidden ones too, and "" for
// each folder, whose name ends in a slash.
func (r *rig) files() map[string]string {
	store, _, err := storage.For(r.context(), "/")
	r.must(err)
	found := map[string]string{}
	for dirs := []string{"/"}; len(dirs) > 0; dirs = dirs[1:] {
		infos, err := r.disk.List(dirs[0])
		r.must(err)
		for _, info := range infos {
			name := dirs[0] + info.Name
			if info.Dir {
				dirs, found[name+"/"] = append(dirs, name+"/"), ""
				continue
			}
			data, err := storage.ReadFile(r.context(), store, name)
			r.must(err)
			found[name] = string(data)
		}
	}
	return found
}

// visible returns the sorted records in part files, and the names of hidden files.
func (r *rig) visible() (records, hidden []string) {
	for name, content := range r.files() {
		if base := path.Base(name); strings.HasPrefix(base, "part-") {
			if m := methodOfFile(name); m != nil {
				plain, err := io.ReadAll(&decompressor{name: name, method: m, stored: strings.NewReader(content)})
				r.must(err)
				content = string(plain)
			}
			records = append(records, strings.FieldsFunc(content, func(r rune) bool { return r == '\n' })...)
		} else if isHidden(base) {
			hidden = append(hidden, base)
		}
	}
	slices.Sort(records)
	return records, hidden
}

func (r *rig) put(files map[string]string) {
	store, _, err := storage.For(r.context(), "/")
	r.must(err)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		r.must(store.Create(r.context(), path.Join(outDir, name), []byte(files[name])))
	}
}

// remove deletes, as a user would, the files whose names have a prefix.
func (r *rig) remove(prefix string) {
	for name := range r.files() {
		if strings.HasPrefix(path.Base(name), prefix) {
			r.must(errors.Join(r.disk.Remove(name), r.disk.SyncDir(path.Dir(name))))
		}
	}
}

func (r *rig) wantComplete() {
	r.t.Helper()
	records, hidden := r.visible()
	if !slices.Equal(records, recordsBefore(r.steps)) || !slices.Equal(hidden, []string{successName}) {
		r.t.Fatalf("the output is not complete and tidy: %q", r.files())
	}
}

// wantSound checks what a reader may see at any moment.
func (r *rig) wantSound(earlier []string) {
	r.t.Helper()
	records, hidden := r.visible()
	if slices.Contains(hidden, successName) && !slices.Equal(records, earlier) && !slices.Equal(records, recordsBefore(r.steps)) {
		r.t.Fatalf("_SUCCESS marks incomplete output: %q", r.files())
	}
	allowed := slices.Concat(earlier, recordsBefore(r.step))
	for i, record := range records {
		if !slices.Contains(allowed, record) || i > 0 && record == records[i-1] {
			r.t.Fatalf("%q is repeated or in no checkpoint: %q", record, r.files())
		}
	}
	if r.step == 0 && !slices.Equal(records, earlier) {
		r.t.Fatalf("earlier output was touched before the first commit: %q", r.files())
	}
}

var earlierOutput = map[string]string{
	"part-00000.txt":                       "x\n",
	"a/part-00000-00001-000000001-old.txt": "y\n",
	"z/part-00000-00001-000000002-old.txt": "z\n",
	successName:                            "",
}

func firstLetter(record string) string { return record[:1] }

func TestCrashAtEveryStep(t *testing.T) {
	seeds := uint64(6)
	if testing.Short() {
		seeds = 2
	}
	for name, c := range map[string]struct {
		steps     int
		overwrite bool
		options   []dataflow.Option
	}{
		"batch":             {1, false, nil},
		"batch overwrite":   {1, true, nil},
		"stream":            {3, false, nil},
		"stream overwrite":  {3, true, []dataflow.Option{Bucket(firstLetter)}},
		"open files":        {3, true, []dataflow.Option{RollAge(time.Hour)}},
		"compressed":        {3, false, []dataflow.Option{RollAge(time.Hour), Compress("gzip"), Bucket(firstLetter)}},
		"open files, small": {4, false, []dataflow.Option{RollAge(time.Hour), RollSize(8), Bucket(firstLetter)}},
	} {
		t.Run(name, func(t *testing.T) {
			for n, crashed := 1, true; crashed; n++ {
				r, earlier := newRig(t, c.steps, c.options...), []string(nil)
				if c.overwrite {
					r.options, earlier = append(slices.Clone(r.options), Overwrite()), []string{"x", "y", "z"}
					r.put(earlierOutput)
				}
				r.disk.CrashAt(n)
				err := r.finish()
				if crashed = r.disk.Crashed(); !crashed {
					r.must(err)
					r.on(r.disk.Crash()).wantComplete()
				}
				for seed := range seeds {
					r.on(r.disk.CrashRandomly(seed)).recoverTwice(earlier, 1+int(seed*7+uint64(n))%20)
				}
				r.on(r.disk.Crash()).recoverTwice(earlier, 1+n%20)
			}
		})
	}
}

// recoverTwice crashes once more, at the nth operation, and then finishes the job.
func (r *rig) recoverTwice(earlier []string, n int) {
	r.t.Helper()
	r.wantSound(earlier)
	r.disk.CrashAt(n)
	if err := r.finish(); !r.disk.Crashed() {
		r.must(err)
	}
	r = r.on(r.disk.CrashRandomly(uint64(n)))
	r.wantSound(earlier)
	r.must(r.finish())
	r = r.on(r.disk.Crash())
	r.wantComplete()

	before := r.files()
	r.must(r.finish())
	if !maps.Equal(before, r.files()) {
		r.t.Fatalf("repeating a finished job changed %q to %q", before, r.files())
	}
}

func TestFullDiskAtEveryStepOfAStream(t *testing.T) {
	for n := 1; ; n++ {
		r := newRig(t, 3, RollAge(time.Hour), RollSize(8), Bucket(firstLetter))
		r.disk.FailAt(n, syscall.ENOSPC)
		s := r.newSink()
		err := r.runUntil(s, r.steps)
		if r.disk.Operations() < n {
			return
		}
		if !errors.Is(err, syscall.ENOSPC) {
			t.Fatalf("operation %d: got %v", n, err)
		}
		r.wantSound(nil)
		r.must(r.runUntil(s, r.steps))
		r.wantComplete()
	}
}

func TestFailedBatchLeavesTheFolderAsItWas(t *testing.T) {
	for _, overwrite := range []bool{false, true} {
		for n := 1; ; n++ {
			r := newRig(t, 1, Bucket(firstLetter), Overwrite())
			if overwrite {
				r.put(earlierOutput)
			}
			before, s := r.files(), r.newSink()
			r.disk.FailAt(n, syscall.EIO)
			start := r.disk.Operations()
			err := r.runUntil(s, 1)
			if r.disk.Operations() < start+n {
				break
			}
			if err == nil {
				continue // only an emptied bucket has stayed
			}
			r.must(s.folder.abort(r.context(), run{RunID: r.run}))
			records, _ := r.visible()
			records = slices.DeleteFunc(records, func(record string) bool { return record >= "x" })
			// Once earlier output is being removed, the new output is what is kept.
			if replaced := overwrite && slices.Equal(records, recordsBefore(1)); !replaced && !maps.Equal(before, r.files()) {
				t.Fatalf("operation %d: %q became %q", n, before, r.files())
			}
		}
	}
}

func TestCommittedFilesMayBeMovedAway(t *testing.T) {
	for _, options := range [][]dataflow.Option{nil, {RollAge(time.Hour)}} {
		r := newRig(t, 4, options...)
		var moved []string
		for _, until := range []int{1, 1, 1, 3, 3, 4, 4} {
			r.must(r.runUntil(r.newSink(), until))
			records, _ := r.visible()
			moved = append(moved, records...)
			r.remove("part-")
		}
		if slices.Sort(moved); !slices.Equal(moved, recordsBefore(4)) {
			t.Errorf("got %q", moved)
		}
		if got := slices.Sorted(maps.Keys(r.files())); !slices.Equal(got, []string{"/data/", outDir + "/", outDir + "/_SUCCESS"}) {
			t.Errorf("the folder holds %q", got)
		}
	}
}

// prepare has one subtask of a new run write a record.
func (r *rig) prepare(s sink[string], record string) []piece {
	r.run.Epoch++
	w, err := s.newWriter(r.context(), r.run, 0)
	r.must(err)
	r.must(w.Write([]string{record}))
	pieces, err := w.Prepare()
	r.must(errors.Join(err, w.Close()))
	return pieces
}

func TestLostPieceIsAnErrorAndSparesEarlierOutput(t *testing.T) {
	for _, resumed := range []bool{false, true} {
		r := newRig(t, 1, Overwrite())
		r.put(earlierOutput)
		before, s := r.files(), r.newSink()
		commit := dataflow.Commit[piece]{Prepared: r.prepare(s, "a"), First: true, Closed: true, Last: true}
		r.remove(".part-")
		err := s.folder.commit(r.context(), run{RunID: r.run, resumed: resumed}, commit)
		if err == nil || !strings.Contains(err.Error(), "output is lost: /data/out/part-00000-00001-000000001-new.txt") {
			t.Errorf("got %v", err)
		}
		if !maps.Equal(before, r.files()) {
			t.Errorf("%q became %q", before, r.files())
		}
	}
}

func TestFinishedJobSparesTheOutputThatReplacedItsOwn(t *testing.T) {
	first := newRig(t, 1, Overwrite())
	first.must(first.finish())
	second := newRig(t, 2, Overwrite()).on(first.disk)
	second.run.Job = "other"
	second.must(second.finish())
	if err := first.finish(); err == nil || !strings.Contains(err.Error(), "output is lost") {
		t.Errorf("got %v", err)
	}
	second.wantComplete()
}

func TestOutputThatAppearsAfterBeginIsRefused(t *testing.T) {
	r := newRig(t, 1)
	s := r.newSink()
	r.must(s.folder.begin(r.context(), run{RunID: r.run}))
	commit := dataflow.Commit[piece]{Prepared: r.prepare(s, "a"), First: true}
	r.put(earlierOutput)
	if err := s.folder.commit(r.context(), run{RunID: r.run}, commit); err == nil || !strings.Contains(err.Error(), "--overwrite") {
		t.Errorf("got %v", err)
	}
	r.must(s.folder.abort(r.context(), run{RunID: r.run}))
	r.wantSound([]string{"x", "y", "z"})
}

func TestBeginDiscardsOnlyLowerEpochsOfItsJob(t *testing.T) {
	r := newRig(t, 1)
	s := r.newSink()
	for _, id := range []dataflow.RunID{{Job: "new"}, {Job: "new", Epoch: 2}, {Job: "other"}} {
		r.run = id
		r.prepare(s, "a")
	}
	r.must(s.folder.begin(r.context(), run{RunID: dataflow.RunID{Job: "new", Epoch: 2}}))
	_, hidden := r.visible()
	slices.Sort(hidden)
	if len(hidden) != 2 || !strings.Contains(hidden[0], "-00001-000000001-other") || !strings.Contains(hidden[1], "-00003-000000001-new") {
		t.Errorf("left %q", hidden)
	}
}

func TestCommitOfSeveralCheckpointsAtOnce(t *testing.T) {
	r := newRig(t, 1, RollAge(time.Hour), RollSize(4))
	s := r.newSink()
	w, err := s.newWriter(r.context(), r.run, 0)
	r.must(err)
	var commit dataflow.Commit[piece]
	for _, record := range []string{"a", "b", "c"} {
		r.must(w.Write([]string{record}))
		pieces, err := w.Prepare()
		r.must(err)
		commit.Prepared = append(commit.Prepared, pieces...)
	}
	r.must(errors.Join(w.Write([]string{"unprepared"}), w.Close()))
	for _, want := range []string{"a b", "c", ""} {
		r.must(s.folder.commit(r.context(), run{RunID: r.run}, commit))
		if records, _ := r.visible(); strings.Join(records, " ") != want {
			t.Fatalf("got %q, want %q", records, want)
		}
		r.remove("part-")
		commit.Closed = true
	}
}

func TestSavepointOfAnotherJob(t *testing.T) {
	r := newRig(t, 3, RollAge(time.Hour))
	r.must(r.runUntil(r.newSink(), 2))
	r.run, r.ancestors = dataflow.RunID{Job: "restored"}, []dataflow.CheckpointID{{Job: r.run.Job}}
	r.must(r.finish())
	if records, _ := r.visible(); !slices.Equal(records, recordsBefore(3)) {
		t.Errorf("got %q", r.files())
	}
}

func TestRollAge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, 1, RollAge(time.Minute))
		s := r.newSink()
		w, err := s.newWriter(r.context(), r.run, 0)
		r.must(err)
		for i, want := range []int{0, 0, 3, 3, 3, 6} {
			r.must(w.Write([]string{fmt.Sprint(i)}))
			pieces, err := w.Prepare()
			r.must(err)
			r.must(s.folder.commit(r.context(), run{RunID: r.run}, dataflow.Commit[piece]{Prepared: pieces, First: i == 0}))
			if records, _ := r.visible(); len(records) != want {
				t.Fatalf("after %d records, %q are visible", i+1, records)
			}
			time.Sleep(30 * time.Second)
		}
	})
}

func TestBucketsThatTakeTurnsShareFewFiles(t *testing.T) {
	const buckets = 2 * maxOpenFiles
	r := newRig(t, 1, Bucket(func(record string) string { return record[:3] }))
	w, err := r.newSink().newWriter(r.context(), r.run, 0)
	r.must(err)
	for range 3 {
		for i := range buckets {
			r.must(w.Write([]string{fmt.Sprintf("%03d%*s", i, writeSize/2, "")}))
			if w.open > maxOpenFiles {
				t.Fatalf("%d files are open", w.open)
			}
		}
	}
	pieces, err := w.Prepare()
	if err != nil || len(pieces) != buckets || w.open != 0 || w.buffered != 0 {
		t.Errorf("%d files, %d open, %d bytes buffered: %v", len(pieces), w.open, w.buffered, err)
	}
}

func TestSmallJobSyncsLittle(t *testing.T) {
	r := newRig(t, 1)
	r.must(r.disk.Mkdir("/data"))
	r.must(r.finish())
	// The new folder, two for each of two files, their publishing, and _SUCCESS.
	if got := r.disk.Syncs(); got != 7 {
		t.Errorf("%d syncs", got)
	}
}
