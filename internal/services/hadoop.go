package services

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/sluice-engine/sluice/internal/hadoop"
)

const hadoopVersion = "3.4.2"

// hadoopSettings are the properties of a site file.
type hadoopSettings map[string]string

func (s hadoopSettings) write(path string) error {
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, hadoop.Site(s).XML(), 0o600))
}

// hadoopCommand is the command for a Hadoop class, which finds its site files in some folders.
func hadoopCommand(ctx context.Context, folders ...string) (func(classAndArgs ...string) []string, error) {
	jars, err := hadoopClassPath(ctx)
	return hadoopFrom(jars, folders...), err
}

func hadoopFrom(jars string, folders ...string) func(classAndArgs ...string) []string {
	classPath := strings.Join(append(folders, jars), string(filepath.ListSeparator))
	return func(classAndArgs ...string) []string {
		return append(java(classPath, "-Xmx256m", "-XX:TieredStopAtLevel=1", "--add-opens=java.base/java.lang=ALL-UNNAMED"), classAndArgs...)
	}
}

func hadoopClassPath(ctx context.Context) (string, error) {
	const group = "org.apache.hadoop:hadoop-client-"
	return ClassPath(ctx, group+"api:"+hadoopVersion, group+"runtime:"+hadoopVersion, group+"minicluster:"+hadoopVersion,
		"org.slf4j:slf4j-reload4j:1.7.36", "javax.xml.bind:jaxb-api:2.2.11", "javax.activation:activation:1.1.1")
}

const hadoopLogging = `log4j.rootLogger=INFO,out
log4j.appender.out=org.apache.log4j.ConsoleAppender
log4j.appender.out.layout=org.apache.log4j.PatternLayout
log4j.appender.out.layout.ConversionPattern=%d %p %c{1}: %m%n
log4j.logger.org.apache.hadoop.hdfs.server.namenode.FSNamesystem.audit=WARN
log4j.logger.org.apache.hadoop.hdfs.server.datanode.DataNode.clienttrace=WARN
log4j.logger.http.requests=WARN
`

func hadoopConfDir() string { return pathOf("hdfs", "conf") }

// hasHadoopConf looks for the last file that startHDFS puts in hadoopConfDir.
func hasHadoopConf() bool {
	_, err := os.Stat(filepath.Join(hadoopConfDir(), "log4j.properties"))
	return err == nil
}

// Hadoop runs one of Hadoop's own commands, given by its class, as a client of the servers.
func Hadoop(ctx context.Context, classAndArgs ...string) error {
	command, err := hadoopCommand(ctx, hadoopConfDir())
	if err != nil {
		return err
	}
	return run(ctx, command(classAndArgs...)...)
}
