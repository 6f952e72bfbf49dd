// Package hadoop is what the environment and Hadoop's site files say of a cluster.
package hadoop

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strings"
)

// Site is the properties of some site files, with their variables expanded.
type Site map[string]string

// LoadSite reads the files that concern HDFS, which yarn-site.xml does not, from the first
// of Hadoop's usual folders to have any. If none has, the Site is empty.
func LoadSite() (Site, error) {
	site, _, err := load(usualFolders())
	return site, err
}

func usualFolders() (folders []string) {
	if folder := os.Getenv("HADOOP_CONF_DIR"); folder != "" {
		folders = append(folders, folder)
	}
	if home := os.Getenv("HADOOP_HOME"); home != "" {
		folders = append(folders, filepath.Join(home, "etc", "hadoop"), filepath.Join(home, "conf"))
	}
	return append(folders, "/etc/hadoop/conf")
}

// load gives the folder that it read too, or "" if it found no file.
func load(folders []string, moreFiles ...string) (site Site, found string, err error) {
	site = Site{}
	for _, folder := range folders {
		for _, name := range append([]string{"core-site.xml", "hdfs-site.xml", "mapred-site.xml"}, moreFiles...) {
			if err := site.readFile(filepath.Join(folder, name)); err == nil {
				found = folder
			} else if !errors.Is(err, fs.ErrNotExist) {
				return nil, "", fmt.Errorf("reading Hadoop's configuration: %w", err)
			}
		}
		if found != "" {
			break
		}
	}
	return site.expanded(), found, nil
}

// expanded replaces ${property} and ${env.NAME}, to Hadoop's depth. One with no value stays as it is.
func (s Site) expanded() Site {
	const depth = 20
	result := make(Site, len(s))
	for name, value := range s {
		for i := 0; i < depth && strings.Contains(value, "${"); i++ {
			value = s.expandOnce(value)
		}
		result[name] = strings.TrimSpace(value)
	}
	return result
}

func (s Site) expandOnce(rest string) string {
	const longest = 1 << 20 // a value that names itself may grow without end
	var done strings.Builder
	for done.Len()+len(rest) < longest {
		before, after, ok := strings.Cut(rest, "${")
		end := strings.IndexAny(after, "}$ ")
		if !ok || end < 0 {
			break
		}
		done.WriteString(before)
		if value := s.variable(after[:end]); after[end] == '}' && value != "" {
			done.WriteString(value)
			rest = after[end+1:]
		} else {
			done.WriteString("${")
			rest = after
		}
	}
	return done.String() + rest
}

func (s Site) variable(name string) string {
	if name, ok := strings.CutPrefix(name, "env."); ok {
		return os.Getenv(name)
	}
	return s[name]
}

// User is who Hadoop is told that this process is: HADOOP_USER_NAME, or else its own user.
func User() (string, error) {
	if name := os.Getenv("HADOOP_USER_NAME"); name != "" {
		return name, nil
	}
	current, err := user.Current()
	if err != nil {
		return "", fmt.Errorf("a user's name is needed for Hadoop, so set HADOOP_USER_NAME: %w", err)
	}
	return current.Username, nil
}
