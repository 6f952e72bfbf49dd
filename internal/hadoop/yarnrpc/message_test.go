package yarnrpc

import (
	"fmt"
	"slices"
	"testing"

	"github.com/sluice-engine/sluice/internal/hadoop/wire"
)

func TestIDs(t *testing.T) {
	app := ApplicationID{1700000000000, 7}
	var read ApplicationID
	if text, _ := app.MarshalText(); string(text) != "application_1700000000000_0007" || read.UnmarshalText(text) != nil || read != app {
		t.Errorf("%s came back as %v", text, read)
	}
	for text, id := range map[string]ContainerID{
		"container_1700000000000_0007_01_000002":     {app, 1, 2},
		"container_e03_1700000000000_0007_01_000002": {app, 1, 3<<40 | 2},
		"container_e123_1_12345_100_1234567":         {ApplicationID{1, 12345}, 100, 123<<40 | 1234567},
	} {
		if got, err := ParseContainerID(text); got != id || err != nil || id.String() != text || decodeContainerID(wire.Read(id.encode())) != id {
			t.Errorf("%s is %v, %v, want %v", text, got, err, id)
		}
	}
	for _, text := range []string{"", "1_2", "application_1", "application_1_2_3", "application_1_-2", "application_1_2147483648", "1_2_3_4", "container_1_2_3", "container_e_1_2_3_4", "container_1_2_3_4_5"} {
		_, asApplication := ParseApplicationID(text)
		if _, asContainer := ParseContainerID(text); asApplication == nil || asContainer == nil {
			t.Errorf("%q was taken for an id", text)
		}
	}
}

func TestFileURIs(t *testing.T) {
	for uri, want := range map[string]string{
		"hdfs://head:8020/a b/%20#?": "hdfs head 8020 /a b/%20#?",
		"hdfs://east/a":              "hdfs east -1 /a",
		"hdfs://[::1]:1/a":           "hdfs [::1] 1 /a",
		"/a":                         "",
		"hdfs://head":                "",
		"hdfs://head:x/a":            "",
	} {
		got := ""
		if data, err := (File{URI: uri}).encode(); err == nil {
			url := wire.Read(data).Child(1)
			got = fmt.Sprintf("%s %s %d %s", url.Text(1), url.Text(2), url.Int(3), url.Text(4))
		}
		if got != want {
			t.Errorf("%s is %q, want %q", uri, got, want)
		}
	}
}

func queue(name string, children ...[]byte) []byte {
	b := wire.Builder{}.Text(1, name)
	for _, child := range children {
		b = b.Bytes(6, child)
	}
	return b
}

func TestQueuePaths(t *testing.T) {
	got := leafQueues(wire.Read(queue("root", queue("a", queue("b"), queue("a")), queue("root.c", queue("root.c.d")))), "")
	if !slices.Equal(got, []string{"root.a.b", "root.a.a", "root.c.d"}) {
		t.Errorf("got %q", got)
	}
}

// grant is a reply to allocate with one container, whose number is the response id.
func grant(responseID int64) wire.Builder {
	container := wire.Builder{}.Bytes(1, ContainerID{Number: responseID}.encode()).Bytes(2, wire.Builder{}.Text(1, "node"))
	return wire.Builder{}.Int(2, responseID).Bytes(3, container)
}

func FuzzReplies(f *testing.F) {
	f.Add([]byte(grant(1)))
	f.Add(queue("root", queue("a")))
	f.Add([]byte(wire.Builder{}.Bytes(1, ApplicationID{1, 2}.encode()).Int(8, 99).Int(13, -1)))
	f.Fuzz(func(_ *testing.T, data []byte) {
		m := wire.Read(data)
		decodeReport(m)
		leafQueues(m, "")
		new(Allocation).add(m)
		new(Master).keepNodeTokens(m.Children(9))
	})
}
