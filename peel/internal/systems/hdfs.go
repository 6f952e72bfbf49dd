package systems

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluice-engine/sluice/internal/storage"
	"github.com/sluice-engine/sluice/peel/internal/bundle"
)

const (
	nameNodeClass = "org.apache.hadoop.hdfs.server.namenode.NameNode"
	dataNodeClass = "org.apache.hadoop.hdfs.server.datanode.DataNode"
	hadoopLogging = `log4j.rootLogger=INFO,out
log4j.appender.out=org.apache.log4j.ConsoleAppender
log4j.appender.out.layout=org.apache.log4j.PatternLayout
log4j.appender.out.layout.ConversionPattern=%d %p %c{1}: %m%n
`
)

var hadoopVersion = regexp.MustCompile(`STARTUP_MSG: +version = (\S+)`)

// startHDFS formats and starts a NameNode here, and a DataNode for each worker.
func (s *Stage) startHDFS(ctx context.Context, r *Running) error {
	address, err := freeAddress(cmp.Or(r.System.Address, "127.0.0.1"))
	if err != nil {
		return err
	}
	r.Address = "hdfs://" + address
	for node, host := range slices.Concat([]bundle.Host{{}}, r.Hosts) {
		if err := s.startHDFSNode(ctx, r, host, node); err != nil {
			return err
		}
	}
	store, probe, err := storage.For(ctx, r.Address+"/.ready")
	if err != nil {
		return err
	}
	// It stays in safe mode until every DataNode has joined.
	err = r.await(ctx, 10*pollEvery, func() bool {
		attempt, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		err := store.Create(attempt, probe, nil)
		return err == nil || errors.Is(err, fs.ErrExist)
	})
	r.Version = versionIn(r.Logs[0], hadoopVersion)
	return err
}

// startHDFSNode starts the NameNode, which is node 0, or a DataNode.
func (s *Stage) startHDFSNode(ctx context.Context, r *Running, host bundle.Host, node int) error {
	name, class := fmt.Sprint("datanode-", node), dataNodeClass
	if node == 0 {
		name, class = "namenode", nameNodeClass
	}
	server, err := s.newJavaServer(ctx, r, host, name)
	if err != nil {
		return err
	}
	logging, err := server.write(ctx, "log4j.properties", hadoopLogging)
	if err != nil {
		return err
	}
	chosen := anyPort(server.address)
	settings := map[string]string{
		"fs.defaultFS": r.Address, "hadoop.tmp.dir": server.home, "dfs.replication": strconv.Itoa(min(3, r.Workers)),
		"dfs.namenode.safemode.min.datanodes": strconv.Itoa(r.Workers), "dfs.namenode.safemode.extension": "0",
		"dfs.namenode.datanode.registration.ip-hostname-check": "false", "dfs.datanode.hostname": server.address,
		"dfs.namenode.http-address": chosen, "dfs.datanode.address": chosen, "dfs.datanode.ipc.address": chosen, "dfs.datanode.http.address": chosen,
	}
	maps.Copy(settings, r.Settings)
	command := server.command("-Dlog4j.configuration=file:"+logging, class)
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		command = append(command, "-D", key+"="+settings[key])
	}
	log := r.newLog(name)
	if node == 0 {
		if err := s.run(ctx, append(slices.Clip(command), "-format", "-nonInteractive"), log, log); err != nil {
			return err
		}
	}
	return s.startDaemon(r, host, log, command...)
}

// upload copies a file or folder.
func upload(ctx context.Context, from, uri string) error {
	store, to, err := storage.For(ctx, uri)
	if err != nil {
		return err
	}
	return filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		source, err := os.Open(path)
		if err != nil {
			return err
		}
		defer source.Close()
		staged, err := store.Stage(ctx, to+strings.TrimPrefix(path, from))
		if err != nil {
			return err
		}
		defer staged.Abandon()
		if _, err = io.Copy(staged, source); err == nil {
			err = staged.Close()
		}
		if err != nil {
			return err
		}
		return store.Publish(ctx, staged.Ticket())
	})
}
