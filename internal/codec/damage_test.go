package codec_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"runtime"
	"strings"
	"testing"

	"github.com/sluice-engine/sluice/internal/codec"
)

func TestEveryTruncationIsAnError(t *testing.T) {
	everyTruncationFails[everything](t)
	everyTruncationFails[padded](t)
	everyTruncationFails[struct{}](t)
}

func everyTruncationFails[T any](t *testing.T) {
	c, batch := codecOf[T](), randomBatch[T](3, 2)
	value, encoded := encode(batch[0]), must(c.AppendBatch(nil, batch))
	for n := range len(value) {
		var zero T
		v := batch[1]
		_, err := c.Decode(value[:n:n], &v)
		wantError(t, err, "truncated")
		wantEqual(t, "the value after an error", v, zero)
	}
	for n := 0; n < len(encoded); n += 1 + n/100 {
		got, _, err := c.DecodeBatch(batch[:1:1], encoded[:n:n])
		wantError(t, err, "truncated")
		wantEqual(t, "records after an error", len(got), 1)
	}
}

func decodeError[T any](src []byte) error {
	_, err := codecOf[T]().Decode(src, new(T))
	return err
}

func batchError[T any](src []byte) error {
	_, _, err := codecOf[T]().DecodeBatch(nil, src)
	return err
}

func TestImpossibleBytesAreErrors(t *testing.T) {
	wantError(t, decodeError[bool](unhex("02")), "damaged")
	wantError(t, decodeError[struct{}](unhex("01")), "damaged")
	wantError(t, decodeError[*bool](unhex("02 00 00")), "damaged")
	wantError(t, decodeError[date](unhex("0000000000000000 00ca9a3b")), "damaged")
	wantError(t, decodeError[string](unhex("ffffffffffffffffffff01")), "damaged")
	wantError(t, decodeError[map[bool]bool](unhex("03 0100 0101")), "damaged")
	wantError(t, batchError[bool](unhex("09 000000000000000002")), "damaged")
	wantError(t, batchError[padded](unhex("01 01000000 02000000 0000 02 00")), "damaged")
	wantError(t, batchError[string](unhex("01 0100000000000000 026162")), "damaged")
	wantError(t, batchError[string](unhex("01 0300000000000000 026162")), "damaged")
}

func allocated(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestFalseCountsAllocateLittle(t *testing.T) {
	type nest []nest
	var nested []byte // Each level claims half of what is left.
	for len(nested) < 30_000 {
		nested = binary.AppendUvarint(nested, uint64(30_000-len(nested))/2+2)
	}
	total := allocated(func() {
		for _, count := range []uint64{1 << 28, 1 << 61, 1<<64 - 1} {
			src := append(binary.AppendUvarint(nil, count), make([]byte, 64)...)
			wantError(t, decodeError[string](src), "damaged")
			wantError(t, decodeError[[]int64](src), "damaged")
			wantError(t, decodeError[[]struct{}](src), "damaged")
			wantError(t, decodeError[map[int]int](src), "damaged")
			wantError(t, batchError[int64](src), "damaged")
			wantError(t, batchError[struct{}](src), "damaged")
			wantError(t, batchError[string](binary.LittleEndian.AppendUint64([]byte{0}, count)), "damaged")
		}
		wantError(t, decodeError[*[1 << 28]byte]([]byte{1, 0}), "damaged")
		wantError(t, decodeError[nest](nested), "damaged")
	})
	if total > 4<<20 {
		t.Errorf("allocated %d bytes", total)
	}
}

func TestDepthLimit(t *testing.T) {
	c := codecOf[list]()
	longest := []list{{}}
	for range codec.MaxDepth {
		longest[0].Next = &list{Value: 1, Next: longest[0].Next}
	}
	encoded := encode(longest[0])
	clone := []list{roundTrip(longest[0])}
	if err := c.Clone(clone, clone); err != nil {
		t.Fatal(err)
	}
	wantEqual(t, "the longest list survives", bytes.Equal(encode(clone[0]), encoded), true)
	wantEqual(t, "dropping it", must(migrate[struct{ Value int16 }](list{7, longest[0].Next})).Value, 7)

	tooLong := []list{{Next: &longest[0]}}
	refusesDepth(t, tooLong)
	wantEqual(t, "size up to the limit", c.Size(tooLong), (codec.MaxDepth+2)*16)
	wantError(t, decodeError[list](append([]byte{0, 0, 1}, encoded...)), "100000 deep")

	dropAll := must(codecOf[struct{}]().DecoderFrom(c.Schema()))
	_, err := dropAll(bytes.Repeat([]byte{0, 0, 1}, 10*codec.MaxDepth), new(struct{}))
	wantError(t, err, "deep")
}

func refusesDepth[T any](t *testing.T, batch []T) {
	t.Helper()
	c := codecOf[T]()
	_, appendErr := c.Append(nil, &batch[0])
	_, batchErr := c.AppendBatch(nil, batch)
	for _, err := range []error{appendErr, batchErr, c.Clone(batch, batch)} {
		wantError(t, err, "cyclic or nests more than 100000 deep")
	}
	if c.Size(batch) <= 0 {
		t.Error("Size counted nothing")
	}
}

func TestCyclesAreRefusedQuickly(t *testing.T) {
	type node struct {
		Payload    string
		Prev, Next *node
	}
	payload := strings.Repeat("x", 1<<16)
	a := &node{Payload: payload}
	b := &node{Payload: payload, Prev: a, Next: a}
	a.Prev, a.Next = b, b
	bySlice := make([]tree, 2)
	bySlice[0], bySlice[1] = tree{Label: payload, Kids: bySlice}, tree{Kids: bySlice}
	byMap := &tree{Label: payload}
	byMap.Index = map[int8]*tree{1: byMap, 2: byMap}
	type loop map[string]loop
	onlyMaps := loop{}
	onlyMaps[payload] = onlyMaps

	total := allocated(func() {
		refusesDepth(t, []*node{a})
		refusesDepth(t, bySlice)
		refusesDepth(t, []*tree{byMap})
		refusesDepth(t, []loop{onlyMaps})
	})
	if total > 32<<20 {
		t.Errorf("allocated %d bytes", total)
	}
}

func TestSharingIsNotACycle(t *testing.T) {
	leaf := &tree{Label: "leaf"}
	kids := make([]tree, 2)
	kids[1] = tree{Kids: kids[:1], Index: map[int8]*tree{1: leaf, 2: leaf}}
	wantEqual(t, "tree", roundTrip(kids), kids)
}

// accepts checks that whatever decodes can be encoded, cloned and decoded again.
func accepts[T any](t *testing.T, src []byte) {
	c := codecOf[T]()
	batch, _, _ := c.DecodeBatch(nil, src)
	var v T
	if _, err := c.Decode(src, &v); err == nil {
		batch = append(batch, v)
	}
	if err := c.Clone(batch, batch); err != nil {
		t.Fatal(err)
	}
	again, rest, err := c.DecodeBatch(nil, must(c.AppendBatch(nil, batch)))
	if err != nil || len(rest) != 0 || len(again) != len(batch) {
		t.Fatalf("%d records came back as %d, with %d bytes left and error %v", len(batch), len(again), len(rest), err)
	}
}

func FuzzDecode(f *testing.F) {
	for seed := range uint64(4) {
		f.Add(encode(randomBatch[everything](seed, 1)[0]))
		f.Add(encode(randomBatch[tree](seed, 1)[0]))
		f.Add(must(codecOf[reading]().AppendBatch(nil, randomBatch[reading](seed, 2))))
		f.Add(must(codecOf[padded]().AppendBatch(nil, randomBatch[padded](seed, 3))))
	}
	f.Add(unhex("00 0100000000000000 02000080 77 0158 0000000000000000"))
	f.Fuzz(func(t *testing.T, src []byte) {
		accepts[everything](t, src)
		accepts[tree](t, src)
		accepts[reading](t, src)
		accepts[padded](t, src)
	})
}

func FuzzDecoderFrom(f *testing.F) {
	f.Add(must(json.Marshal(codecOf[tree]().Schema())), encode(randomBatch[tree](1, 1)[0]))
	f.Add(must(json.Marshal(codecOf[everything]().Schema())), encode(everything{}))
	f.Add([]byte(`{"kind":"struct","fields":[{"name":"F","type":{"kind":"slice","elem":`+
		`{"kind":"array","len":4611686018427387904,"elem":{"kind":"int32"}}}}]}`), []byte{2, 0})
	f.Fuzz(func(t *testing.T, schema, src []byte) {
		var s codec.Schema
		if json.Unmarshal(schema, &s) != nil {
			return
		}
		decode, err := codecOf[tree]().DecoderFrom(s)
		if err != nil {
			return
		}
		var v tree
		if _, err := decode(src, &v); err == nil {
			wantEqual(t, "migrated value", roundTrip(v), v)
		}
	})
}
