//go:build services

package clustertest

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/sluice-engine/sluice/internal/services"
)

// onServersOf is a page's script for servers that are up already, in a remote's own folder.
func (r remote) onServersOf(page string) string {
	script := regexp.MustCompile(`(?m)^make services-up.*$`).ReplaceAllString(scriptOf(r.T, "../../../docs/"+page, "sh servers"), "")
	if !strings.Contains(script, "sluice run") {
		r.Fatalf("%s runs no job", page)
	}
	return strings.NewReplacer("hdfs:///demo", r.uri, "$HDFS_URI", r.uri, "$S3_URI", "$S3_URI/"+r.uri[strings.LastIndex(r.uri, "/")+1:]).Replace(script)
}

func TestTheManualsCommandsRunOnHDFSAndS3(t *testing.T) {
	r := newRemote(t, "HDFS_URI")
	r.check(services.Load("s3"))
	r.with("S3_URI=" + os.Getenv("S3_URI")).runScript(r.onServersOf("storage.md"))
}

func manualOnYARN(t *testing.T) {
	r := onYARN(t)
	r.runScript(r.onServersOf("yarn.md"))
}
