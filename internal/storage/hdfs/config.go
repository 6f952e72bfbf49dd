package hdfs

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"os/user"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/colinmarc/hdfs/v2"
	"github.com/colinmarc/hdfs/v2/hadoopconf"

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
	site, err := hadoopconf.LoadFromEnvironment()
	if err != nil {
		return config{}, fmt.Errorf("reading Hadoop's configuration: %w", err)
	}
	expandVariables(site)
	c := config{options: hdfs.ClientOptionsFromConf(site)}
	if c.options.KerberosClient != nil {
		return c, errors.New("hadoop.security.authentication is kerberos, which Sluice does not support")
	}
	c.options.NamenodeDialFunc, c.options.DatanodeDialFunc = (&net.Dialer{Timeout: replyTimeout / 2}).DialContext, remote.Dial
	c.options.NamenodeReadTimeout, c.options.NamenodeWriteTimeout = replyTimeout, replyTimeout
	return c, cmp.Or(c.findNameNodes(site, authority), c.findUser(), c.readFileSettings(site))
}

// expandVariables replaces ${property} and ${env.NAME}, to Hadoop's depth.
func expandVariables(site hadoopconf.HadoopConf) {
	const depth = 20
	variable := regexp.MustCompile(`\$\{[^}$ ]+\}`)
	for name, value := range site {
		for i := 0; i < depth && strings.Contains(value, "${"); i++ {
			value = variable.ReplaceAllStringFunc(value, func(whole string) string {
				inner := whole[2 : len(whole)-1]
				if inner, ok := strings.CutPrefix(inner, "env."); ok {
					return cmp.Or(os.Getenv(inner), whole)
				}
				return cmp.Or(site[inner], whole)
			})
		}
		site[name] = strings.TrimSpace(value)
	}
}

func (c *config) findNameNodes(site hadoopconf.HadoopConf, authority string) error {
	if authority == "" {
		standard, err := url.Parse(cmp.Or(site["fs.defaultFS"], site["fs.default.name"]))
		if err != nil || standard.Scheme != "hdfs" || standard.Host == "" {
			return errors.New("hdfs:/// needs an hdfs:// URI as fs.defaultFS: set HADOOP_CONF_DIR, or name the NameNode, as in hdfs://host:8020/data")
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

func (c *config) findUser() error {
	if c.options.User = os.Getenv("HADOOP_USER_NAME"); c.options.User != "" {
		return nil
	}
	current, err := user.Current()
	if err != nil {
		return fmt.Errorf("HDFS needs a user's name, so set HADOOP_USER_NAME: %w", err)
	}
	c.options.User = current.Username
	return nil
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
