//go:build services

package clustertest

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/services"
	"github.com/sluice-engine/sluice/internal/services/javaclient"
)

// topics is an input and an output, which Kafka's Java clients write and read.
type topics struct {
	site
	java    *javaclient.Client
	in, out string
	// readings are those that have been committed, up to a second.
	readings []string
	second   int
}

const partitions = 4

func newTopics(s site) *topics {
	java, err := javaclient.Start()
	s.check(err)
	k := &topics{site: s.with("PASSWORD=" + os.Getenv("KAFKA_PASSWORD")), java: java, in: rand.Text(), out: rand.Text()}
	s.Cleanup(func() {
		defer java.Close()
		k.do("delete", k.in)
		k.do("delete", k.out)
	})
	k.do("create", k.in, partitions, 2)
	k.do("create", k.out, partitions, 2)
	return k
}

func (k *topics) do(words ...any) {
	k.Helper()
	_, err := k.java.Do(words...)
	k.check(err)
}

func (k *topics) address(topic string) string {
	return os.ExpandEnv("kafka://$KAFKA_SASL_BROKERS/" + topic + "?ca=$KAFKA_PEM&sasl=scram-sha-256&user=sluice&password=env:PASSWORD")
}

func (k *topics) job() string {
	return " greenbuildings --window 1s --max-delay 0s --input " + k.address(k.in) + " --output " + k.address(k.out)
}

// feed commits some more seconds of readings, each beside as many that are aborted.
func (k *topics) feed(seconds int) {
	k.do("producer", "feeder", "transactional.id="+k.in, "retry.backoff.ms=5")
	for range seconds {
		k.second++
		for _, end := range []string{"abort", "commit"} {
			k.do("begin", "feeder")
			for i := range 200 {
				reading := fmt.Sprintf("s%d,%d,%d", i%25, 1_700_000_000_000+k.second*1000+i, i*len(end))
				if k.java.Send("feeder", k.in, javaclient.Record{Partition: int32(i % partitions), Value: []byte(reading)}); end == "commit" {
					k.readings = append(k.readings, reading)
				}
			}
			k.do(end, "feeder")
		}
	}
	k.do("close", "feeder")
}

func (k *topics) results(isolation string) (rows []string) {
	k.Helper()
	records, err := k.java.Consume(k.out, isolation)
	k.check(err)
	for _, r := range records {
		rows = append(rows, string(r.Value))
	}
	return slices.Sorted(slices.Values(rows))
}

// expectEachResultOnce compares the output with that of a batch job over a file of the committed readings.
func (k *topics) expectEachResultOnce(others ...string) {
	k.Helper()
	k.write("readings.csv", strings.Join(k.readings, "\n"))
	want := slices.Sorted(slices.Values(append(strings.Fields(k.run("sluice run greenbuildings --window 1s --input readings.csv"))[1:], others...)))
	if got := k.results("read_committed"); !slices.Equal(got, want) || len(want) < 25*k.second {
		k.Fatalf("Java's consumer sees %d results, %d of them distinct, and they are not the %d of the batch job", len(got), len(slices.Compact(got)), len(want))
	}
	k.Logf("%d results were committed, of %d written", len(want), len(k.results("read_uncommitted")))
}

// workerOn is the process of a job on a TaskManager, or 0.
func workerOn(taskManager *process) int {
	paths, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", taskManager.Process.Pid))
	for _, path := range paths {
		children, _ := os.ReadFile(path) // the thread may have ended
		for _, child := range strings.Fields(string(children)) {
			if pid, _ := strconv.Atoi(child); !isGone(pid) {
				return pid
			}
		}
	}
	return 0
}

// busyTaskManager waits for one that has a worker.
func (c *cluster) busyTaskManager() (busy *process) {
	c.Helper()
	c.await("a worker", func() bool {
		for _, busy = range c.taskManagers {
			if workerOn(busy) != 0 {
				return true
			}
		}
		return false
	})
	return busy
}

// killAWorker takes another if one ends by itself first.
func (c *cluster) killAWorker() {
	c.Helper()
	c.await("a worker to kill", func() bool {
		worker := workerOn(c.busyTaskManager())
		return worker != 0 && syscall.Kill(worker, syscall.SIGKILL) == nil
	})
}

// The parts take turns, since one kills the brokers.
func TestKafka(t *testing.T) {
	for _, part := range []struct {
		name string
		test func(*topics)
	}{
		{"each result is seen once whatever is killed", killEverything},
		{"a restart at lower parallelism aborts what a crash left open", crashAndShrink},
		{"the built-in jobs take topics", builtinsTakeTopics},
		{"the manual's job runs until it is stopped", manualOnKafka},
	} {
		t.Run(part.name, func(t *testing.T) {
			t.Run("", func(t *testing.T) { part.test(newTopics(newSite(t))) })
		})
	}
}

func killEverything(k *topics) {
	c := newCluster(k.site, 3, 1, "")
	id := c.detach("-p 2 --checkpoint-dir checkpoints --checkpoint-interval 200ms --max-rate 1000 --restarts 20" + k.job())
	killTaskManager := func() { c.signal(syscall.SIGKILL, c.busyTaskManager().Process.Pid) }
	bounce := func(broker string, meanwhile func()) func() {
		return func() {
			k.check(services.Kill(broker))
			meanwhile()
			k.check(services.Start(k.Context(), broker))
			k.do("settle", k.in, partitions)
			k.do("settle", k.out, partitions)
		}
	}
	killJobManager := func() {
		c.signal(syscall.SIGKILL, c.jobManager.Process.Pid)
		c.startJobManager()
	}
	for _, kill := range []func(){
		c.killAWorker, killJobManager, c.killAWorker, bounce("kafka/broker-2", func() {}),
		killTaskManager, bounce("kafka/broker-1", killJobManager), c.killAWorker,
	} {
		// The job is still at work on these readings when it is hit.
		before := len(k.results("read_committed"))
		k.feed(12)
		c.await("more results", func() bool { return len(k.results("read_committed")) > before })
		kill()
	}
	k.feed(2)
	c.awaitJob(id, "all but the last window", func(api.Job) bool { return len(k.results("read_committed")) >= 25*(k.second-1) })
	shown := c.run("sluice status --json "+id) + c.run("sluice logs "+id) + c.run("sluice plan --json"+k.job())
	c.await("the last readings", func() bool { return c.job(id).Watermark.UnixMilli() >= int64(1_700_000_000_000+k.second*1000+195) })
	c.run("sluice stop --drain " + id)
	k.expectEachResultOnce()

	password := os.Getenv("KAFKA_PASSWORD")
	c.refuses(2, "sluice run"+strings.Replace(k.job(), "env:PASSWORD", password, 1), "expected env:VARIABLE or file:PATH")
	k.write("shown", shown)
	k.expectNowhere(password)
}

func crashAndShrink(k *topics) {
	const engine = "sluice run --checkpoint-dir checkpoints --checkpoint-interval 10m -p "
	k.feed(5)
	first := k.start(engine + "4" + k.job() + "&batch-size=1KiB")
	k.await("open transactions", func() bool { return len(k.results("read_uncommitted")) >= 25 })
	k.signal(syscall.SIGKILL, first.Process.Pid)
	<-first.ended
	k.do("producer", "other")
	for partition := range int32(partitions) {
		k.java.Send("other", k.out, javaclient.Record{Partition: partition, Value: []byte("other")})
	}
	k.do("flush", "other")
	if seen := k.results("read_committed"); len(seen) == partitions {
		k.Fatal("the crash has held up no consumer")
	}
	second := k.start(engine + "1" + k.job())
	k.await("consumers to move on", func() bool { return len(k.results("read_committed")) == partitions })
	k.signal(syscall.SIGTERM, second.Process.Pid)
	second.expect(0)
	third := k.start("sluice run --checkpoint-dir checkpoints --checkpoint-interval 100ms -p 2" + k.job())
	k.feed(1)
	k.await("the results", func() bool { return len(k.results("read_committed")) >= partitions+25*5 })
	k.signal(syscall.SIGTERM, third.Process.Pid)
	third.expect(0)
	// The last second's window is still open.
	k.second, k.readings = 5, k.readings[:5*200]
	k.expectEachResultOnce(slices.Repeat([]string{"other"}, partitions)...)
}

func builtinsTakeTopics(k *topics) {
	for job, input := range map[string]string{
		"wordcount": "To be,\nor not to be", "kmeans --k 2": "1 1\n1 2\n9 9", "components": "1,2\n2,3\n7,8", "pagerank --separator space": "1 2\n2 1",
	} {
		name := rand.Text()
		k.do("create", name, 2, 1)
		k.do("producer", name)
		for line := range strings.SplitSeq(input, "\n") {
			k.java.Send(name, name, javaclient.Record{Partition: -1, Value: []byte(line)})
		}
		k.do("flush", name)
		k.write("input", input)
		want := slices.Sorted(slices.Values(strings.Fields(k.run("sluice run " + job + " --input input"))[1:]))
		before := k.results("read_committed")
		k.run("sluice run " + job + " --input " + k.address(name) + " --output " + k.address(k.out))
		if got := k.results("read_committed"); !slices.Equal(got, slices.Sorted(slices.Values(append(before, want...)))) {
			k.Errorf("after %s the topic has %q, want %q added", job, got, want)
		}
		k.do("delete", name)
	}
	k.feed(1)
	k.refuses(1, "sluice run components --input "+k.address(k.in), " of "+k.in+", offset ", "--skip-malformed")
	k.run("sluice run components --skip-malformed --input "+k.address(k.in), "malformed records skipped: 200")
}
