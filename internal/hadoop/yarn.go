package hadoop

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
)

// LoadYARNSite is LoadSite with yarn-site.xml. It refuses a configuration that names no
// ResourceManager, or that asks for security which Sluice lacks.
func LoadYARNSite() (Site, error) {
	folders, named := usualFolders(), os.Getenv("HADOOP_CONF_DIR")
	if named != "" {
		folders = folders[:1] // a slip in its name must not send a job to another cluster
	}
	site, folder, err := load(folders, "yarn-site.xml")
	switch {
	case err != nil:
		return nil, err
	case folder == "" && named != "":
		return nil, fmt.Errorf("HADOOP_CONF_DIR is %s, which has no yarn-site.xml or core-site.xml", named)
	case folder == "":
		return nil, fmt.Errorf("HADOOP_CONF_DIR is not set, and there is no yarn-site.xml in %s: set it to the folder of the cluster's site files", strings.Join(folders, " or "))
	}
	_, err = site.ResourceManagers()
	if err = cmp.Or(site.checkSecurity(), err); err != nil {
		return nil, fmt.Errorf("in Hadoop's configuration at %s, %w", folder, err)
	}
	return site, nil
}

// CheckHDFS refuses a configuration whose default file system cannot hold an application's files.
func (s Site) CheckHDFS() error {
	if !strings.HasPrefix(strings.ToLower(cmp.Or(s["fs.defaultFS"], s["fs.default.name"])), "hdfs://") {
		return errors.New("a session keeps its files on HDFS, so a core-site.xml beside yarn-site.xml must set fs.defaultFS to an hdfs:// URI")
	}
	return nil
}

func (s Site) checkSecurity() error {
	const authentication, protection = "hadoop.security.authentication", "hadoop.rpc.protection"
	if value := s[authentication]; value != "" && !strings.EqualFold(value, "simple") {
		return fmt.Errorf("%s is %s, which Sluice does not support", authentication, value)
	}
	// The client chooses among the levels listed.
	if levels := list(strings.ToLower(s[protection])); len(levels) > 0 && !slices.Contains(levels, "authentication") {
		return fmt.Errorf("%s is %s, and Sluice supports only authentication", protection, s[protection])
	}
	return nil
}

func list(value string) []string { return strings.Fields(strings.ReplaceAll(value, ",", " ")) }

// ResourceManager is the host and port at which one serves clients, and those for application masters.
type ResourceManager struct{ Client, Scheduler string }

const rmPrefix = "yarn.resourcemanager."

// ResourceManagers are all that may be the active one. Hadoop's default host, 0.0.0.0, is never used.
func (s Site) ResourceManagers() ([]ResourceManager, error) {
	if !strings.EqualFold(s[rmPrefix+"ha.enabled"], "true") {
		only, err := s.resourceManager("")
		if err != nil {
			return nil, err
		}
		return []ResourceManager{only}, nil
	}
	var all []ResourceManager
	for _, id := range list(s[rmPrefix+"ha.rm-ids"]) {
		one, err := s.resourceManager("." + id)
		if err != nil {
			return nil, err
		}
		all = append(all, one)
	}
	if all == nil {
		return nil, errors.New(rmPrefix + "ha.enabled is true, but " + rmPrefix + "ha.rm-ids names no ResourceManager")
	}
	return all, nil
}

func (s Site) resourceManager(suffix string) (rm ResourceManager, err error) {
	hostKey, clientKey := rmPrefix+"hostname"+suffix, rmPrefix+"address"+suffix
	if s[hostKey] == "" && s[clientKey] == "" {
		return rm, fmt.Errorf("there is no ResourceManager's address: yarn-site.xml must set %s or %s", hostKey, clientKey)
	}
	if rm.Client, err = s.address(clientKey, hostKey, "8032"); err != nil {
		return rm, err
	}
	if schedulerKey := rmPrefix + "scheduler.address" + suffix; s[schedulerKey] != "" || s[hostKey] != "" {
		rm.Scheduler, err = s.address(schedulerKey, hostKey, "8030")
	} else { // it listens on all its addresses, so on this one
		host, _, _ := net.SplitHostPort(rm.Client)
		rm.Scheduler = net.JoinHostPort(host, "8030")
	}
	return rm, err
}

// address is the value of key, or else of hostKey, with the default port if it has none.
func (s Site) address(key, hostKey, defaultPort string) (string, error) {
	if s[key] == "" {
		key = hostKey
	}
	host, port, err := net.SplitHostPort(s[key])
	if err != nil {
		host, port = strings.Trim(s[key], "[]"), defaultPort
	} else if key == hostKey {
		return "", fmt.Errorf("%s is %q, and must be a host with no port", key, s[key])
	}
	ip := net.ParseIP(host)
	if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 || host == "" || ip.IsUnspecified() || ip == nil && strings.ContainsAny(host, "${}/:, \t\n") {
		return "", fmt.Errorf("%s is %q, which is not an address at which to call a ResourceManager", key, s[key])
	}
	return net.JoinHostPort(host, port), nil
}
