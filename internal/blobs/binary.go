package blobs

import (
	"bytes"
	"debug/buildinfo"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime"

	"github.com/sluice-engine/sluice/internal/protocol"
)

// Platform is this process's OS and architecture.
const Platform = runtime.GOOS + "/" + runtime.GOARCH

// maxMark is more than the length of any mark.
const maxMark = 64

var markPattern = regexp.MustCompile(protocol.MarkPrefix + `(\d{1,9});`)

// Inspect returns the platform of a job's binary, or says why a cluster of this
// version cannot run the file. It does not run it.
func Inspect(path string) (platform string, err error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := buildinfo.Read(file)
	if err != nil {
		return "", errors.New("it is no Sluice job: it is not a Go program")
	}
	switch version, err := findMark(file); {
	case err != nil:
		return "", err
	case version == "":
		return "", errors.New("it is no Sluice job: it is a Go program that never calls dataflow.Main")
	case version != protocol.Version:
		return "", fmt.Errorf("it was built with a Sluice of protocol version %s, and the cluster has version %s: build it with the cluster's", version, protocol.Version)
	}
	settings := map[string]string{}
	for _, setting := range info.Settings {
		settings[setting.Key] = setting.Value
	}
	return settings["GOOS"] + "/" + settings["GOARCH"], nil
}

func findMark(file io.ReaderAt) (version string, err error) {
	window := make([]byte, 1<<20)
	for offset := int64(0); ; offset += int64(len(window) - maxMark) {
		n, err := file.ReadAt(window, offset)
		if at := bytes.Index(window[:n], []byte(protocol.MarkPrefix)); at >= 0 {
			if match := markPattern.FindSubmatch(window[at:n]); match != nil {
				return string(match[1]), nil
			}
		}
		if errors.Is(err, io.EOF) {
			return "", nil
		} else if err != nil {
			return "", err
		}
	}
}
