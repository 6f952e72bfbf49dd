package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/sluice-engine/sluice/internal/client"
	"github.com/sluice-engine/sluice/internal/secure"
	"github.com/sluice-engine/sluice/internal/services"
	"github.com/sluice-engine/sluice/internal/storage"
)

func timeToSession(ctx context.Context, r *report) error {
	if err := services.Load("hdfs", "yarn"); err != nil {
		return err
	}
	s := &site{token: secure.Token(rand.Text())}
	once := func() (time.Duration, error) {
		took, err := s.sluice(ctx, func(address string) error {
			s.address = address
			return nil
		}, "yarn", "session", "start", "--taskmanagers", strconv.Itoa(pair))
		if err == nil {
			_, err = s.sluice(context.WithoutCancel(ctx), nil, "yarn", "session", "stop", s.address)
		}
		time.Sleep(time.Second) // for YARN to clear up
		return took, err
	}
	if _, err := once(); err != nil { // which loads the servers' classes
		return err
	}
	times, err := repeat(once)
	r.addTimes("`sluice yarn session start` to two TaskManagers ready", times, 5*time.Second)
	return err
}

func timeToTakeOver(ctx context.Context, r *report) error {
	if err := services.Load("hdfs", "etcd"); err != nil {
		return err
	}
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGSTOP} {
		times, err := repeat(func() (time.Duration, error) { return loseALeader(ctx, signal) })
		if err != nil {
			return err
		}
		r.addTimes(fmt.Sprintf("From a leader's being %v until its job has a record under the standby", signal), times, 10*time.Second)
	}
	return nil
}

// loseALeader keeps the JobManagers' folder and the checkpoints on HDFS.
func loseALeader(ctx context.Context, signal syscall.Signal) (gap time.Duration, err error) {
	s, name := &site{token: secure.Token(rand.Text())}, rand.Text()
	shared := os.Getenv("HDFS_URI") + "/bench-" + name
	store, root, err := storage.For(ctx, shared)
	if err != nil {
		return 0, err
	} else if s.dir, err = os.MkdirTemp("", "cluster"); err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, s.stop(context.WithoutCancel(ctx)), store.RemoveAll(ctx, root)) }()
	var addresses []string
	for _, dir := range []string{filepath.Join(s.dir, "first"), filepath.Join(s.dir, "second")} {
		jobManager := s.command(ctx, "jobmanager", "--dir", dir, "--listen", "127.0.0.1:0", "--etcd", os.Getenv("ETCD_ENDPOINTS"), "--cluster", name, "--shared-dir", shared+"/shared")
		if err := jobManager.Start(); err != nil {
			return 0, err
		}
		s.added = append(s.added, jobManager)
		time.Sleep(time.Second)
		address, err := os.ReadFile(filepath.Join(dir, "address"))
		if err != nil {
			return 0, err
		}
		addresses = append(addresses, strings.TrimSpace(string(address)))
	}
	s.address = strings.Join(addresses, ",")
	if s.rest, err = client.New(s.address, s.token); err != nil {
		return 0, err
	}
	defer s.rest.Close()
	if err := cmp.Or(s.addHost(ctx, 0), s.addHost(ctx, 1)); err != nil {
		return 0, err
	}
	return s.disturb(ctx, shared+"/checkpoints", func(int) error { return s.added[0].Process.Signal(signal) })
}
