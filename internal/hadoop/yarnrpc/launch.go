package yarnrpc

import (
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluice-engine/sluice/internal/hadoop/wire"
)

// Resource is the size of a container or a node.
type Resource struct {
	MemoryMB int64
	Cores    int32
}

func (r Resource) encode() []byte { return wire.Builder{}.Int(1, r.MemoryMB).Int(2, int64(r.Cores)) }

func decodeResource(m wire.Message) Resource { return Resource{m.Int(1), int32(m.Int(2))} }

// File is fetched once for each node and application. A container may read and execute it.
type File struct {
	// URI is hdfs://authority/path, with nothing escaped.
	URI  string
	Size int64
	// Modified must be the file's own to the millisecond, or the container fails.
	Modified time.Time
}

// Launch is what a container runs. YARN escapes nothing: the words of Command, joined by
// spaces, and the values of Env go between double quotes in a bash script. In both, {{ becomes
// $, }} is dropped, and <LOG_DIR> is the container's folder of logs.
type Launch struct {
	// Files are by their names in the container's working folder.
	Files   map[string]File
	Env     map[string]string
	Command []string
}

func (l Launch) encode() ([]byte, error) {
	var b wire.Builder
	for _, name := range slices.Sorted(maps.Keys(l.Files)) {
		file, err := l.Files[name].encode()
		if err != nil {
			return nil, err
		}
		b = b.Bytes(1, wire.Builder{}.Text(1, name).Bytes(2, file))
	}
	for _, name := range slices.Sorted(maps.Keys(l.Env)) {
		b = b.Bytes(4, wire.Builder{}.Text(1, name).Text(2, l.Env[name]))
	}
	for _, word := range l.Command {
		b = b.Text(5, word)
	}
	return b, nil
}

func (f File) encode() ([]byte, error) {
	const plainFile, applicationVisible = 2, 3
	scheme, rest, _ := strings.Cut(f.URI, "://")
	host, path, ok := strings.Cut(rest, "/")
	port := -1
	if _, digits, err := net.SplitHostPort(host); err == nil {
		port, err = strconv.Atoi(digits)
		host, ok = strings.TrimSuffix(host, ":"+digits), ok && err == nil
	}
	if !ok || scheme == "" {
		return nil, fmt.Errorf("a container's file needs a URI such as hdfs://host:8020/path, not %q", f.URI)
	}
	url := wire.Builder{}.Text(1, scheme).Int(3, int64(port)).Text(4, "/"+path)
	if host != "" {
		url = url.Text(2, host)
	}
	return wire.Builder{}.Bytes(1, url).Int(2, f.Size).Int(3, f.Modified.UnixMilli()).Int(4, plainFile).Int(5, applicationVisible), nil
}
