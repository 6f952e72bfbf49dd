//go:build services

package yarnrpc_test

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/internal/hadoop"
	"github.com/sluice-engine/sluice/internal/hadoop/yarnrpc"
	"github.com/sluice-engine/sluice/internal/services"
	"github.com/sluice-engine/sluice/internal/storage"
)

const kind = "yarnrpc-test"

var small = yarnrpc.Resource{MemoryMB: 256, Cores: 1}

// rig is an application whose master hands its token to the test, which then plays its part.
type rig struct {
	*testing.T
	ctx    context.Context
	site   hadoop.Site
	client *yarnrpc.Client
	id     yarnrpc.ApplicationID
	folder string
}

func (r *rig) must(err error) {
	if r.Helper(); err != nil {
		r.Fatal(err)
	}
}

func newRig(t *testing.T) *rig {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	r := &rig{T: t, ctx: ctx, folder: t.TempDir()}
	err := services.Load("hdfs", "yarn")
	r.must(err)
	r.site, err = hadoop.LoadYARNSite()
	r.must(err)
	r.client, err = yarnrpc.NewClient(r.site, "tester")
	r.must(err)
	var maximum yarnrpc.Resource
	if r.id, maximum, err = r.client.NewApplication(ctx); err != nil || maximum.MemoryMB < 1024 || maximum.Cores < 1 {
		t.Fatalf("the maximum is %v, %v", maximum, err)
	}
	t.Cleanup(func() {
		_ = r.client.Kill(context.WithoutCancel(ctx), r.id, "the test is over")
		r.client.Close()
	})
	return r
}

// submit starts masters that fail when their copy of the token is removed.
func (r *rig) submit(queue string) error {
	return r.client.Submit(r.ctx, yarnrpc.Submission{
		ID: r.id, Name: r.Name(), Queue: queue, Type: kind, Resource: small, MaxAttempts: 2, KeepContainers: true, FailuresCountFor: time.Hour,
		Master: yarnrpc.Launch{
			Env:     map[string]string{"TO": r.folder},
			Command: []string{"cp $HADOOP_TOKEN_FILE_LOCATION $TO/new && mv $TO/new $TO/token;", "while [ -e $TO/token ]; do sleep 0.1; done; exit 1"},
		},
	})
}

func (r *rig) await(done func() bool) {
	for r.Helper(); !done(); time.Sleep(50 * time.Millisecond) {
		r.must(r.ctx.Err())
	}
}

func (r *rig) master() *yarnrpc.Master {
	path := filepath.Join(r.folder, "token")
	r.await(func() bool { _, err := os.Stat(path); return err == nil })
	master, err := yarnrpc.NewMaster(r.site, path)
	r.must(err)
	r.Cleanup(func() { master.Close() })
	return master
}

// beat sends a heartbeat, and then empty ones until so many containers have been granted and have completed.
func (r *rig) beat(master *yarnrpc.Master, h yarnrpc.Heartbeat, granted, completed int) (all yarnrpc.Allocation) {
	r.Helper()
	r.await(func() bool {
		news, err := master.Allocate(r.ctx, h)
		r.must(err)
		h, all.Granted, all.Completed = yarnrpc.Heartbeat{}, append(all.Granted, news.Granted...), append(all.Completed, news.Completed...)
		return len(all.Granted) >= granted && len(all.Completed) >= completed
	})
	return all
}

func (r *rig) report() yarnrpc.Report {
	report, err := r.client.Report(r.ctx, r.id)
	r.must(err)
	return report
}

func (r *rig) upload(script string) yarnrpc.File {
	store, folder, err := storage.For(r.ctx, os.Getenv("HDFS_URI")+"/"+rand.Text())
	r.must(err)
	r.Cleanup(func() { _ = store.RemoveAll(context.WithoutCancel(r.ctx), folder) })
	path := folder + "/a script"
	r.must(store.Create(r.ctx, path, []byte(script)))
	info, err := store.Stat(r.ctx, path)
	r.must(err)
	return yarnrpc.File{URI: store.URI(path), Size: info.Size, Modified: info.ModTime}
}

func TestYARNRefusesAndKills(t *testing.T) {
	r := newRig(t)
	_, err := r.client.Report(r.ctx, r.id)
	if other := r.client.Kill(r.ctx, r.id, ""); !errors.Is(err, yarnrpc.ErrNoApplication) || !errors.Is(other, yarnrpc.ErrNoApplication) {
		t.Errorf("before it is submitted: %v, and %v", err, other)
	}
	if err := r.submit("nowhere"); err == nil || !strings.Contains(err.Error(), "nowhere") {
		t.Errorf("an unknown queue gives %v", err)
	}
	if queues, err := r.client.Queues(r.ctx); !slices.Equal(queues, []string{"root.default", "root.tiny", "root.urgent"}) {
		t.Errorf("the queues are %q, %v", queues, err)
	}

	r = newRig(t)
	r.must(r.submit("root.urgent"))
	master := r.master()
	r.must(r.client.Kill(r.ctx, r.id, "enough"))
	if report := r.report(); report.State != yarnrpc.Killed || report.Final != yarnrpc.StatusKilled || !strings.Contains(report.Diagnostics, "enough") {
		t.Errorf("got %+v", report)
	}
	for range 2 { // the second has to connect anew
		if _, _, err := master.Register(r.ctx, "", 0, ""); !errors.Is(err, yarnrpc.ErrAttemptOver) {
			t.Errorf("its master gets %v", err)
		}
	}
}

func TestYARNRunsAnApplication(t *testing.T) {
	r := newRig(t)
	var nodes []yarnrpc.Node
	r.await(func() bool { // after a failover they register again one by one
		var err error
		nodes, err = r.client.Nodes(r.ctx)
		r.must(err)
		return len(nodes) == len(services.NodeManagers)
	})
	if nodes[2].Rack != services.NodeManagers[2].Rack || nodes[2].Capacity.MemoryMB == 0 {
		t.Fatalf("the nodes are %+v", nodes)
	}
	r.must(r.submit(""))
	master := r.master()
	if _, err := master.Allocate(r.ctx, yarnrpc.Heartbeat{}); !errors.Is(err, yarnrpc.ErrNotRegistered) {
		t.Errorf("before registering: %v", err)
	}
	for range 2 {
		if inherited, maximum, err := master.Register(r.ctx, "127.0.0.1", 1234, ""); inherited != nil || maximum.Cores == 0 || err != nil {
			t.Fatalf("got %v, %v, %v", inherited, maximum, err)
		}
	}
	listed, err := r.client.Applications(r.ctx, kind, yarnrpc.Accepted, yarnrpc.Running)
	if !slices.ContainsFunc(listed, func(a yarnrpc.Report) bool { return a.ID == r.id && a.User == "tester" && a.Name == t.Name() }) {
		t.Errorf("the list is %+v, %v", listed, err)
	}

	var asks []yarnrpc.Ask
	for i, node := range nodes {
		asks = append(asks, yarnrpc.Ask{Request: int64(i), Resource: small, Hosts: []string{node.Host}, Racks: []string{node.Rack}, Strict: true, Count: 1})
	}
	granted := r.beat(master, yarnrpc.Heartbeat{Asks: asks}, 3, 0).Granted
	for _, c := range granted {
		if node := nodes[c.Request]; c.Host != node.Host || c.Port != node.Port || c.Resource != small {
			t.Errorf("%v of %v is on %s, want %s", c.ID, c.Resource, c.Host, node.Host)
		}
	}
	brief, lasting, unused := granted[0], granted[1], granted[2]
	r.must(master.Start(r.ctx, brief, yarnrpc.Launch{
		Files:   map[string]yarnrpc.File{"run": r.upload("#!/bin/sh\n[ $CONTAINER_ID = $WANT ] && exit $1\n")},
		Env:     map[string]string{"WANT": brief.ID.String()},
		Command: []string{"./run", "7"},
	}))
	for range 2 {
		r.must(master.Start(r.ctx, lasting, yarnrpc.Launch{Command: []string{"sleep 120"}}))
	}
	misplaced := unused
	misplaced.Host, misplaced.Port = brief.Host, brief.Port
	if err := master.Start(r.ctx, misplaced, yarnrpc.Launch{Command: []string{"true"}}); err == nil || !strings.Contains(err.Error(), "InvalidToken") {
		t.Errorf("starting on the wrong node gives %v", err)
	}
	for _, c := range r.beat(master, yarnrpc.Heartbeat{Release: []yarnrpc.ContainerID{unused.ID}}, 0, 2).Completed {
		if want := map[yarnrpc.ContainerID]int32{brief.ID: 7, unused.ID: yarnrpc.ExitAborted}; c.Exit != want[c.ID] {
			t.Errorf("got %+v", c)
		}
	}

	r.must(os.Remove(filepath.Join(r.folder, "token")))
	successor := r.master()
	if _, err := master.Allocate(r.ctx, yarnrpc.Heartbeat{}); !errors.Is(err, yarnrpc.ErrAttemptOver) {
		t.Errorf("the failed master gets %v", err)
	}
	if inherited, _, err := successor.Register(r.ctx, "127.0.0.1", 4321, ""); err != nil || len(inherited) != 1 || inherited[0].ID != lasting.ID {
		t.Errorf("its successor inherits %v, %v", inherited, err)
	}
	r.await(func() bool {
		report := r.report()
		return report.State == yarnrpc.Running && report.Attempt == 2 && report.Port == 4321 && report.Containers == 2
	})
	r.must(successor.Finish(r.ctx, yarnrpc.Succeeded, "all done"))
	if report := r.report(); report.State != yarnrpc.Finished || report.Final != yarnrpc.Succeeded || !strings.Contains(report.Diagnostics, "all done") {
		t.Errorf("got %+v", report)
	}
}
