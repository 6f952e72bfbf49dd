package services

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"
)

const (
	nameNodeClass = "org.apache.hadoop.hdfs.server.namenode.NameNode"
	// NameNode serves HDFS_URI.
	NameNode = "hdfs/namenode"
)

// NameNodePair serves HDFS_PAIR_URI, a second name space on the same DataNodes.
// Both stand by until SetActive says otherwise.
var NameNodePair = []string{"hdfs/pair-1", "hdfs/pair-2"}

// DataNode is a server that HDFS knows by Host and Rack. All listen on 127.0.0.1.
type DataNode struct{ Name, Host, Rack string }

// DataNodes are those of both name spaces.
var DataNodes = []DataNode{
	{"hdfs/datanode-1", "127.0.0.11", "/rack-1"},
	{"hdfs/datanode-2", "127.0.0.12", "/rack-1"},
	{"hdfs/datanode-3", "127.0.0.13", "/rack-2"},
}

// startHDFS starts NameNode, NameNodePair and DataNodes.
func startHDFS(ctx context.Context, folder string) (map[string]string, error) {
	jars, err := hadoopClassPath(ctx)
	if err != nil {
		return nil, err
	}
	ports, servers := freePorts(6), hadoopSettings{
		"dfs.nameservices":                        "single,pair",
		"dfs.ha.namenodes.pair":                   "pair-1,pair-2",
		"dfs.client.failover.proxy.provider.pair": "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider",
		"dfs.replication":                         "2",
		"dfs.heartbeat.interval":                  "1s",
	}
	for i, id := range []string{"single", "pair.pair-1", "pair.pair-2"} {
		servers["dfs.namenode.rpc-address."+id], servers["dfs.namenode.http-address."+id] = loopback(ports[i]), loopback(ports[3+i])
	}
	var racks []string
	for _, node := range DataNodes {
		racks = append(racks, node.Host+"="+node.Rack)
	}
	uri := "hdfs://" + loopback(ports[0])
	core := hadoopSettings{
		"fs.defaultFS":   uri,
		"hadoop.tmp.dir": filepath.Join(folder, "tmp"),
		// A server that is starting or dead holds up the others for ten of these.
		"ipc.client.connect.retry.interval": "200",
		// The usual mappings go by address, and the DataNodes have the same.
		"net.topology.node.switch.mapping.impl": "org.apache.hadoop.net.StaticMapping",
		"hadoop.configured.node.mapping":        strings.Join(racks, ","),
	}
	if err := errors.Join(core.write(filepath.Join(hadoopConfDir(), "core-site.xml")), servers.write(filepath.Join(hadoopConfDir(), "hdfs-site.xml")),
		os.WriteFile(filepath.Join(hadoopConfDir(), "log4j.properties"), []byte(hadoopLogging), 0o600)); err != nil {
		return nil, err
	}
	var starting errgroup.Group
	starting.Go(func() error { return startNameNode(ctx, NameNode, ports[0], servers, "-format") })
	starting.Go(func() error {
		if err := startNameNode(ctx, NameNodePair[0], ports[1], servers, "-format"); err != nil {
			return err
		}
		return startNameNode(ctx, NameNodePair[1], ports[2], servers, "-bootstrapStandby")
	})
	for _, node := range DataNodes {
		starting.Go(func() error { return startDataNode(ctx, node, ports[0], servers) })
	}
	return map[string]string{"HADOOP_CONF_DIR": hadoopConfDir(), "HADOOP_CLASSPATH": jars, "HDFS_URI": uri, "HDFS_PAIR_URI": "hdfs://pair"}, starting.Wait()
}

// daemon gives a server an hdfs-site.xml of its own, and returns the command for its classes.
func daemon(ctx context.Context, name string, common, own hadoopSettings) (func(...string) []string, error) {
	maps.Copy(own, common)
	if err := own.write(pathOf(name, "conf/hdfs-site.xml")); err != nil {
		return nil, err
	}
	return hadoopCommand(ctx, pathOf(name, "conf"), hadoopConfDir())
}

func startNameNode(ctx context.Context, name string, port int, common hadoopSettings, prepare string) error {
	own := hadoopSettings{
		"dfs.nameservice.id":                                   "single",
		"dfs.namenode.name.dir":                                "file://" + pathOf(name, "data"),
		"dfs.namenode.safemode.extension":                      "0",
		"dfs.namenode.fs-limits.min-block-size":                "65536",
		"dfs.namenode.datanode.registration.ip-hostname-check": "false",
		// Load would send a write to another node than a test expects.
		"dfs.namenode.redundancy.considerLoad": "false",
	}
	if name != NameNode {
		own["dfs.nameservice.id"], own["dfs.ha.namenode.id"] = "pair", path.Base(name)
		own["dfs.namenode.shared.edits.dir"] = "file://" + pathOf("hdfs", "pair-edits")
	}
	command, err := daemon(ctx, name, common, own)
	if err != nil {
		return err
	}
	args := []string{nameNodeClass, prepare, "-force"}
	if prepare == "-format" {
		args = append(args, "-clusterid", "sluice") // a DataNode serves the name spaces of one cluster
	}
	if err := errors.Join(run(ctx, command(args...)...), define(name, server{Args: command(nameNodeClass), Address: loopback(port), Says: "Starting services required for"})); err != nil {
		return err
	}
	return start(ctx, name)
}

func startDataNode(ctx context.Context, node DataNode, nameNodePort int, common hadoopSettings) error {
	ports := freePorts(3)
	command, err := daemon(ctx, node.Name, common, hadoopSettings{
		"dfs.datanode.hostname":     node.Host,
		"dfs.datanode.data.dir":     "file://" + pathOf(node.Name, "data"),
		"dfs.datanode.address":      loopback(ports[0]),
		"dfs.datanode.ipc.address":  loopback(ports[1]),
		"dfs.datanode.http.address": loopback(ports[2]),
	})
	if err != nil {
		return err
	}
	if err := define(node.Name, server{
		Args: command("org.apache.hadoop.hdfs.server.datanode.DataNode"), Address: loopback(ports[0]),
		Says: fmt.Sprint(":", nameNodePort, ",  containing 1 storage report"),
	}); err != nil {
		return err
	}
	return start(ctx, node.Name)
}

// SetActive makes one of NameNodePair the active NameNode, whatever the other is, or has it stand by.
func SetActive(ctx context.Context, name string, active bool) error {
	args := []string{"-transitionToStandby", path.Base(name)}
	if active {
		args = []string{"-transitionToActive", "--forceactive", path.Base(name)}
	}
	return Hadoop(ctx, append([]string{"org.apache.hadoop.hdfs.tools.DFSHAAdmin", "-ns", "pair"}, args...)...)
}
