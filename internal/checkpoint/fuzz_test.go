package checkpoint

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"os"
	"testing"
)

// A record with the right checksum is refused, or can be described and written again.
func FuzzRecord(f *testing.F) {
	file, err := os.ReadFile("../../dataflow/testdata/format-1/savepoint/log/0000000001.json")
	var stored envelope
	if err != nil || json.Unmarshal(file, &stored) != nil {
		f.Fatal("the stored savepoint cannot be read: ", err)
	}
	small, _ := json.Marshal(Record{Checkpoint: example(1)})
	f.Add([]byte(stored.Record))
	f.Add(small)
	f.Add([]byte(`{"checkpoint":{"operators":[{"tables":[{"name":"with no type","key":"int"}]}]}}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		record, err := decode(fmt.Appendf(nil, `{"format":%q,"version":1,"crc32c":%d,"record":%s}`+"\n", formatName, crc32.Checksum(body, castagnoli), body))
		if err != nil || record.Checkpoint == nil {
			return
		}
		described := &Stored{Record: record, place: must(placeOf(t.Context(), "/checkpoints"))(t)}
		before := described.Summary().Text()
		if written, err := record.encode(); err == nil {
			if described.Record = must(decode(written))(t); described.Summary().Text() != before {
				t.Fatalf("%s\nhas become\n%s", before, described.Summary().Text())
			}
		}
	})
}
