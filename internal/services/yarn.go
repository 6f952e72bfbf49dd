package services

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"
)

// ResourceManagers serve YARN_URLS, in that order. Up makes the first active. One that
// Start has started stands by until ActivateResourceManager says otherwise.
var ResourceManagers = []string{"yarn/resourcemanager-1", "yarn/resourcemanager-2"}

// NodeManager is a server that listens on Host, and that YARN knows by Host and Rack.
// It is ready once it has registered, so Start waits for an active ResourceManager.
type NodeManager struct{ Name, Host, Rack string }

// NodeManagers have the hosts of DataNodes.
var NodeManagers = []NodeManager{
	{"yarn/nodemanager-1", DataNodes[0].Host, DataNodes[0].Rack},
	{"yarn/nodemanager-2", DataNodes[1].Host, DataNodes[1].Rack},
	{"yarn/nodemanager-3", DataNodes[2].Host, DataNodes[2].Rack},
}

// yarnQueues is capacity-scheduler.xml. One user may fill the cluster from default or urgent, and each takes
// its share back by pre-emption. All of tiny is less than 512 MB; it has no share, or it would pre-empt in vain.
var yarnQueues = hadoopSettings{
	"yarn.scheduler.capacity.maximum-am-resource-percent":    "1",
	"yarn.scheduler.capacity.root.queues":                    "default,urgent,tiny",
	"yarn.scheduler.capacity.root.default.capacity":          "51",
	"yarn.scheduler.capacity.root.default.maximum-capacity":  "100",
	"yarn.scheduler.capacity.root.default.user-limit-factor": "10",
	"yarn.scheduler.capacity.root.urgent.capacity":           "49",
	"yarn.scheduler.capacity.root.urgent.maximum-capacity":   "100",
	"yarn.scheduler.capacity.root.urgent.user-limit-factor":  "10",
	"yarn.scheduler.capacity.root.tiny.capacity":             "0",
	"yarn.scheduler.capacity.root.tiny.maximum-applications": "100",
	"yarn.scheduler.capacity.root.tiny.maximum-capacity":     "1",
}

// startYARN starts ResourceManagers and NodeManagers. They need the site files of
// HDFS but none of its servers, so the two systems start side by side.
func startYARN(ctx context.Context, _ string) (map[string]string, error) {
	// In the shaded jars, which HDFS runs from, YARN's REST API is broken: half of them have moved JAXB.
	const group = "org.apache.hadoop:hadoop-"
	jars, err := ClassPath(ctx, group+"common:"+hadoopVersion, group+"hdfs-client:"+hadoopVersion,
		group+"yarn-server-resourcemanager:"+hadoopVersion, group+"yarn-server-nodemanager:"+hadoopVersion, group+"yarn-server-timelineservice:"+hadoopVersion)
	if err != nil {
		return nil, err
	}
	// HDFS's own jars come first, since fetching has no time limit and waiting has.
	if _, err := hadoopClassPath(ctx); err != nil {
		return nil, err
	}
	if err := await(ctx, hasHadoopConf); err != nil {
		return nil, fmt.Errorf("HDFS has no site files: %w", err)
	}
	common := hadoopSettings{
		"yarn.resourcemanager.cluster-id":                    "sluice",
		"yarn.resourcemanager.ha.enabled":                    "true",
		"yarn.resourcemanager.ha.automatic-failover.enabled": "false",
		"yarn.resourcemanager.am.max-attempts":               "10",
		"yarn.resourcemanager.connect.retry-interval.ms":     "200",
		"yarn.client.failover-sleep-base-ms":                 "200",
		"yarn.client.failover-sleep-max-ms":                  "400",
		"yarn.scheduler.minimum-allocation-mb":               "256",
		"yarn.scheduler.maximum-allocation-mb":               "8192",
		"yarn.scheduler.maximum-allocation-vcores":           "4",
	}
	var ids, webAddresses []string
	for _, name := range ResourceManagers {
		id, ports := path.Base(name), freePorts(5)
		common["yarn.resourcemanager.hostname."+id] = "127.0.0.1"
		for i, part := range []string{"webapp.", "", "scheduler.", "resource-tracker.", "admin."} {
			common["yarn.resourcemanager."+part+"address."+id] = loopback(ports[i])
		}
		ids, webAddresses = append(ids, id), append(webAddresses, "http://"+loopback(ports[0]))
	}
	common["yarn.resourcemanager.ha.rm-ids"] = strings.Join(ids, ",")
	var racks []byte
	for _, node := range NodeManagers {
		racks = fmt.Appendln(racks, node.Host, node.Rack)
	}
	err = errors.Join(common.write(filepath.Join(hadoopConfDir(), "yarn-site.xml")), os.WriteFile(pathOf("yarn", "racks"), racks, 0o600))
	for _, name := range ResourceManagers {
		err = errors.Join(err, defineResourceManager(name, jars, common))
	}
	for _, node := range NodeManagers {
		err = errors.Join(err, defineNodeManager(node, jars, common))
	}
	if err != nil {
		return nil, err
	}
	return map[string]string{"YARN_URLS": strings.Join(webAddresses, ",")}, resumeYARN(ctx)
}

// resumeYARN starts the servers that are not running, and makes the first ResourceManager active.
func resumeYARN(ctx context.Context) error {
	starting, together := errgroup.WithContext(ctx)
	starting.Go(func() error {
		if err := Start(together, ResourceManagers...); err != nil {
			return err
		}
		return ActivateResourceManager(together, ResourceManagers[0])
	})
	for _, node := range NodeManagers {
		starting.Go(func() error { return start(together, node.Name) })
	}
	if err := starting.Wait(); err != nil {
		return err
	}
	// Those that were running register again in their own time.
	if err := await(ctx, func() bool {
		var answer struct{ ClusterMetrics struct{ ActiveNodes int } }
		return askResourceManager(ctx, ResourceManagers[0], "metrics", &answer) == nil && answer.ClusterMetrics.ActiveNodes == len(NodeManagers)
	}); err != nil {
		return fmt.Errorf("%s lacks NodeManagers: %w", ResourceManagers[0], err)
	}
	return nil
}

// yarnDaemon gives a server a yarn-site.xml of its own, and returns its command.
func yarnDaemon(name, jars, class string, common, own hadoopSettings) ([]string, error) {
	maps.Copy(own, common)
	// The mapping that core-site.xml names is only in the shaded jars.
	own["net.topology.node.switch.mapping.impl"], own["net.topology.table.file.name"] = "org.apache.hadoop.net.TableMapping", pathOf("yarn", "racks")
	command := hadoopFrom(jars, pathOf(name, "conf"), hadoopConfDir())
	return command("-Djava.io.tmpdir="+pathOf(name, ""), "org.apache.hadoop.yarn.server."+class), own.write(pathOf(name, "conf/yarn-site.xml"))
}

func defineResourceManager(name, jars string, common hadoopSettings) error {
	const preemption = "yarn.resourcemanager.monitor.capacity.preemption."
	args, err := yarnDaemon(name, jars, "resourcemanager.ResourceManager", common, hadoopSettings{
		"yarn.resourcemanager.ha.id":                                       path.Base(name),
		"yarn.resourcemanager.recovery.enabled":                            "true",
		"yarn.resourcemanager.store.class":                                 "org.apache.hadoop.yarn.server.resourcemanager.recovery.FileSystemRMStateStore",
		"yarn.resourcemanager.fs.state-store.uri":                          "file://" + pathOf("yarn", "state"),
		"yarn.resourcemanager.work-preserving-recovery.enabled":            "true",
		"yarn.resourcemanager.work-preserving-recovery.scheduling-wait-ms": "1000",
		"yarn.resourcemanager.nodemanagers.heartbeat-interval-ms":          "100",
		"yarn.nm.liveness-monitor.expiry-interval-ms":                      "8000",
		"yarn.node-attribute.fs-store.root-dir":                            "file://" + pathOf(name, "attributes"),
		"yarn.resourcemanager.scheduler.monitor.enable":                    "true",
		preemption + "monitoring_interval":                                 "500",
		preemption + "max_wait_before_kill":                                "2000",
		preemption + "total_preemption_per_round":                          "1",
		preemption + "natural_termination_factor":                          "1",
	})
	if err != nil {
		return err
	}
	return errors.Join(yarnQueues.write(pathOf(name, "conf/capacity-scheduler.xml")), define(name, server{
		Args:    args,
		Address: common["yarn.resourcemanager.webapp.address."+path.Base(name)], Says: "Transitioned to standby state",
	}))
}

func defineNodeManager(node NodeManager, jars string, common hadoopSettings) error {
	ports := freePorts(4)
	address := func(i int) string { return net.JoinHostPort(node.Host, strconv.Itoa(ports[i])) }
	args, err := yarnDaemon(node.Name, jars, "nodemanager.NodeManager", common, hadoopSettings{
		"yarn.nodemanager.hostname":                  node.Host,
		"yarn.nodemanager.address":                   address(0),
		"yarn.nodemanager.localizer.address":         address(1),
		"yarn.nodemanager.webapp.address":            address(2),
		"yarn.nodemanager.collector-service.address": address(3),
		"yarn.nodemanager.local-dirs":                pathOf(node.Name, "local"),
		"yarn.nodemanager.log-dirs":                  pathOf(node.Name, "logs"),
		"yarn.nodemanager.log.retain-seconds":        "3600",
		"yarn.nodemanager.resource.memory-mb":        "16384",
		"yarn.nodemanager.resource.cpu-vcores":       "16",
		// With this at its default the monitor leaves killing to cgroups, even where there are none.
		"yarn.nodemanager.resource.memory.enforced":            "false",
		"yarn.nodemanager.pmem-check-enabled":                  "true",
		"yarn.nodemanager.vmem-check-enabled":                  "true",
		"yarn.nodemanager.container-monitor.interval-ms":       "500",
		"yarn.nodemanager.resourcemanager.connect.max-wait.ms": "-1",
		// On a disk that is over 90% full it would take no containers.
		"yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage": "100",
	})
	if err != nil {
		return err
	}
	return define(node.Name, server{
		Args:    args,
		Env:     []string{"HADOOP_CONF_DIR=" + hadoopConfDir()}, // which it hands on to containers
		Address: address(0), Says: "Registered with ResourceManager as",
	})
}

// ActivateResourceManager makes one of ResourceManagers, which must be running,
// the active one. The other, unless it is dead, is first made to stand by.
func ActivateResourceManager(ctx context.Context, name string) error {
	const admin = "org.apache.hadoop.yarn.client.cli.RMAdminCLI"
	own := slices.Index(ResourceManagers, name)
	if own < 0 {
		return fmt.Errorf("there is no %q, only %s", name, strings.Join(ResourceManagers, ", "))
	}
	active, err := isActive(ctx, name)
	if err != nil {
		return fmt.Errorf("%s does not answer: %w", name, err)
	}
	other := ResourceManagers[1-own]
	if rival, _ := isActive(ctx, other); rival { // or it is dead
		if err := Hadoop(ctx, admin, "-transitionToStandby", path.Base(other)); err != nil {
			return err
		}
	}
	if active {
		return nil
	}
	return Hadoop(ctx, admin, "-transitionToActive", "--forceactive", path.Base(name))
}

func isActive(ctx context.Context, resourceManager string) (bool, error) {
	var info struct{ ClusterInfo struct{ HAState string } }
	err := askResourceManager(ctx, resourceManager, "info", &info)
	return info.ClusterInfo.HAState == "ACTIVE", err
}

// askResourceManager reads one resource of the REST API.
func askResourceManager(ctx context.Context, name, resource string, answer any) error {
	s, err := definition(name)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+s.Address+"/ws/v1/cluster/"+resource, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Accept", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", request.URL, response.Status)
	}
	return json.NewDecoder(response.Body).Decode(answer)
}
