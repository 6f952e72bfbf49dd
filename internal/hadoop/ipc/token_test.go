package ipc

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/sluice-engine/sluice/internal/hadoop/wire"
)

func TestVInts(t *testing.T) {
	for encoded, want := range map[string]int64{
		"\x00": 0, "\x7f": 127, "\xff": -1, "\x90": -112, "\x8f\x80": 128, "\x8e\x01\x00": 256, "\x87\x70": -113,
		"\x88\x7f\xff\xff\xff\xff\xff\xff\xff": math.MaxInt64, "\x80\x7f\xff\xff\xff\xff\xff\xff\xff": math.MinInt64,
	} {
		if got, rest, ok := cutVInt([]byte(encoded + "x")); got != want || string(rest) != "x" || !ok {
			t.Errorf("%q gives %d, %q, %v, want %d", encoded, got, rest, ok, want)
		}
		if _, _, ok := cutVInt([]byte(encoded[:len(encoded)-1])); ok {
			t.Errorf("a part of %q was read", encoded)
		}
	}
}

var longID = strings.Repeat("i", 200)

func credentialFiles() []string {
	entry := func(id, password, kind string) []byte {
		return wire.Builder{}.Text(1, "alias").Bytes(2, wire.Builder{}.Text(1, id).Text(2, password).Text(3, kind).Text(4, ""))
	}
	return []string{
		"HDTS\x00\x02" + "\x01a\x01i\x01p\x05OTHER\x01s" + "\x00\x8f\xc8" + longID + "\x02pw\x04KIND\x00" + "\x00",
		"HDTS\x01" + string(protowire.AppendBytes(nil, wire.Builder{}.Bytes(1, entry("i", "p", "OTHER")).Bytes(1, entry(longID, "pw", "KIND")))),
	}
}

func TestCredentialFiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "tokens")
	for _, file := range credentialFiles() {
		if err := os.WriteFile(path, []byte(file), 0o600); err != nil {
			t.Fatal(err)
		}
		if token, err := ReadToken(path, "KIND"); err != nil || string(token.Identifier) != longID || string(token.Password) != "pw" {
			t.Errorf("format %d gives %q, %v", file[4], token, err)
		}
		_, err := ReadToken(path, "NONE")
		wantSaid(t, err, path+" has no token of the kind NONE")
		for length := range len(file) - 1 {
			if _, err := parseCredentials([]byte(file[:length])); err == nil {
				t.Errorf("%d bytes of format %d were enough", length, file[4])
			}
		}
	}
}

func FuzzCredentials(f *testing.F) {
	for _, file := range append(credentialFiles(), "HDTS\x02", "HDTS\x00\x88\x7f\xff\xff\xff\xff\xff\xff\xff", "HDTS\x00\x01\xff") {
		f.Add([]byte(file))
	}
	f.Fuzz(func(_ *testing.T, data []byte) { _, _ = parseCredentials(data) })
}
