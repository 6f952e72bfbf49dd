package hdfs

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/colinmarc/hdfs/v2"
	"github.com/colinmarc/hdfs/v2/hadoopconf"

	"github.com/sluice-engine/sluice/internal/hadoop"
	"github.com/sluice-engine/sluice/internal/storage/remote"
)

const (
	defaultPort = "8020"
	// replyTimeout is short because every call can be repeated, on the other NameNode too.
	replyTimeout = 10 * time.Second
)

// config is what the environment and Hadoop's site files say of one name space.
type config struct {
	// authority is a nameservice, or a host and port.
	authority string
	options   hdfs.ClientOptions
	// Where these two are 0, the NameNode's defaults hold.
	replication int
	blockSize   int64
	umask       fs.FileMode
}

func readConfig(authority string) (config, error) {
	loaded, err := hadoop.LoadSite()
	if err != nil {
		return config{}, err
	}
	site := hadoopconf.HadoopConf(loaded)
	c := config{options: hdfs.ClientOptionsFromConf(site)}
	if c.options.KerberosClient != nil {
		return c, errors.New("hadoop.security.authentication is kerberos, which Sluice does not support")
	}
	c.options.NamenodeDialFunc, c.options.DatanodeDialFunc = (&net.Dialer{Timeout: replyTimeout / 2}).DialContext, remote.Dial
	c.options.NamenodeReadTimeout, c.options.NamenodeWriteTimeout = replyTimeout, replyTimeout
	c.options.User, err = hadoop.User()
	return c, cmp.Or(c.findNameNodes(site, authority), err, c.readFileSettings(site))
}

func (c *config) findNameNodes(site hadoopconf.HadoopConf, authority string) error {
	if authority == "" {
		standard, err := url.Parse(cmp.Or(site["fs.defaultFS"], site["fs.default.name"]))
		if err != nil || standard.Scheme != "hdfs" || standard.Host == "" {
			return errors.New("hdfs:/// needs an hdfs:// URI as fs.defaultFS: set it in the core-site.xml of HADOOP_CONF_DIR, or name the NameNode, as in hdfs://host:8020/data")
		}
		authority = standard.Host
	}
	c.authority, c.options.Addresses = authority, site.NamenodesForNameservice(authority)
	if c.options.Addresses == nil {
		c.authority = withPort(strings.ToLower(authority))
		c.options.Addresses = []string{c.authority}
	}
	for i, address := range c.options.Addresses {
		c.options.Addresses[i] = withPort(address)
	}
	return nil
}

func withPort(address string) string {
	if _, _, err := net.SplitHostPort(address); err != nil {
		return address + ":" + defaultPort
	}
	return address
}

func (c *config) readFileSettings(site hadoopconf.HadoopConf) (err error) {
	number := func(name, otherwise string, base int) int64 {
		text, shift := strings.ToLower(cmp.Or(site[name], otherwise)), 0
		if unit := strings.IndexByte("kmg", text[len(text)-1]); unit >= 0 {
			text, shift = text[:len(text)-1], 10*(unit+1)
		}
		value, bad := strconv.ParseUint(text, base, 63-shift)
		if bad != nil {
			err = fmt.Errorf("%s is %q in Hadoop's configuration, and must be a number", name, site[name])
		}
		return int64(value) << shift
	}
	c.replication, c.blockSize = int(number("dfs.replication", "0", 10)), number("dfs.blocksize", "0", 10)
	c.umask = fs.FileMode(number("fs.permissions.umask-mode", "022", 8))
	return err
}
