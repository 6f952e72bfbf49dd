package storage

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/sluice-engine/sluice/internal/storage/hdfs"
	"github.com/sluice-engine/sluice/internal/storage/s3"
)

var schemePattern = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]*://`)

// location is a URI in its parts. The scheme of a local path is empty.
type location struct{ scheme, authority, path string }

// parse never repeats a URI that may hold a password. As in Hadoop's and AWS's own
// tools, the path of an hdfs:// or s3:// URI is not percent-encoded.
func parse(uri string) (at location, err error) {
	prefix := schemePattern.FindString(uri)
	rest := uri[len(prefix):]
	switch at.scheme = strings.ToLower(strings.TrimSuffix(prefix, "://")); at.scheme {
	case "":
		if at.path = uri; uri == "" {
			return at, errors.New("the path is empty")
		}
	case "file":
		at.scheme = ""
		if at.path, err = url.PathUnescape(strings.TrimPrefix(rest, "localhost")); err != nil || !strings.HasPrefix(at.path, "/") {
			return at, fmt.Errorf("%s is not a file URI such as file:///data/input", uri)
		}
	case "hdfs", "s3", "s3a":
		at.authority, rest, _ = strings.Cut(rest, "/")
		at.path = path.Clean("/" + rest)
		parsed, err := url.Parse("//" + at.authority)
		if at.scheme == "hdfs" && (err != nil || parsed.Host != at.authority) {
			return at, errors.New("hdfs:// must be followed by a nameservice, or a host and port, or nothing; a user's name goes in HADOOP_USER_NAME")
		} else if at.scheme != "hdfs" && strings.ContainsAny(at.authority, ":@") {
			return at, fmt.Errorf("%s must be followed by a bucket's name; credentials go in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and a server in AWS_ENDPOINT_URL_S3", prefix)
		}
	default:
		return at, fmt.Errorf("%s is not supported: give a local path, or a file://, hdfs:// or s3:// URI", prefix)
	}
	return at, nil
}

// Check reports why uri can name no place in any process.
func Check(uri string) error {
	_, err := parse(uri)
	return err
}

// For returns the store that holds uri, and the path within it. A uri without a
// scheme is a local path. For asks no server, and touches no file but its settings.
func For(ctx context.Context, uri string) (store Store, path string, err error) {
	at, err := parse(uri)
	if err != nil {
		return nil, "", err
	}
	switch at.scheme {
	case "":
		files, ok := ctx.Value(fileSystemKey{}).(FileSystem)
		if !ok {
			files = osFileSystem{}
		}
		store = local{tree{files, &makingDirs}, files}
		at.path, err = filepath.Abs(at.path)
	case "hdfs":
		var cluster *hdfs.Cluster
		cluster, err = hdfs.At(at.authority)
		store = hadoop{cluster}
	default:
		var bucket *s3.Bucket
		bucket, err = s3.Named(at.authority)
		store = objects{bucket}
	}
	if err != nil {
		return nil, "", err
	}
	return store, at.path, nil
}

// OnServer reports whether a store that For has returned is other than the local disk.
func OnServer(store Store) bool {
	_, isLocal := store.(local)
	return !isLocal
}
