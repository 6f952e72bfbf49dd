package protobuf_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/apipb"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/sluice-engine/sluice/connectors/files"
	"github.com/sluice-engine/sluice/connectors/protobuf"
	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/jobtest"
	op "github.com/sluice-engine/sluice/operators"
)

// Any generated type will do for apipb.Method. For a topic, use kafka.Values(methods).
func Example() {
	folder, _ := os.MkdirTemp("", "protobuf")
	defer os.RemoveAll(folder)
	methods := protobuf.Of[*apipb.Method]()
	var read *values.Collected[*apipb.Method]
	for _, job := range []func(*dataflow.Env){
		func(env *dataflow.Env) {
			files.Write(values.Slice(env, []*apipb.Method{{Name: "Put"}, {Name: "Get"}}), folder, methods)
		},
		func(env *dataflow.Env) {
			read = values.Collect(op.Sort(files.Read(env, folder, methods), op.Ascending((*apipb.Method).GetName)))
		},
	} {
		if _, err := dataflow.Run(context.Background(), func(env *dataflow.Env) error { job(env); return nil }); err != nil {
			log.Panic(err)
		}
	}
	for _, method := range read.Records() {
		fmt.Println(method.GetName())
	}
	// Output:
	// Get
	// Put
}

func TestMessagesAreRecordsAndState(t *testing.T) {
	jobtest.Test(t, func(_ *testing.T, job *jobtest.Job) {
		in, out := jobtest.NewInput[*structpb.Value](job), jobtest.NewOutput[string](job)
		define := func(env *dataflow.Env) error {
			lists := op.RunningReduce(op.KeyBy(in.Stream(env), func(*structpb.Value) int { return 0 }), func(a, b *structpb.Value) *structpb.Value {
				return structpb.NewListValue(&structpb.ListValue{Values: []*structpb.Value{a, b}})
			})
			out.Collect(op.Map(lists, func(p op.Pair[int, *structpb.Value]) string { return fmt.Sprint(p.Value.AsInterface()) }))
			return nil
		}
		job.Start(define)
		nested, _ := structpb.NewValue(map[string]any{"a": 1, "b": []any{true}})
		in.Send(nested)
		job.Checkpoint()
		job.Crash()
		job.Start(define, dataflow.WithParallelism(3))
		in.Send(structpb.NewStringValue("c"))
		out.Expect("map[a:1 b:[true]]", "[map[a:1 b:[true]] c]")
	})
}

func read(t *testing.T, content []byte, options ...dataflow.Option) ([]*apipb.Method, error) {
	path := filepath.Join(t.TempDir(), "methods.binpb")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	var all *values.Collected[*apipb.Method]
	if _, err := dataflow.Run(t.Context(), func(env *dataflow.Env) error {
		all = values.Collect(files.Read(env, path, protobuf.Of[*apipb.Method](), options...))
		return nil
	}); err != nil {
		return nil, err
	}
	return all.Records(), nil
}

func TestAFileOfTheLibrarysIsReadWholeOrRefused(t *testing.T) {
	want := []*apipb.Method{{Name: "a"}, {}, {Name: strings.Repeat("b", 130), RequestStreaming: true}}
	var file bytes.Buffer
	whole := map[int]int{0: 0}
	for i, method := range want {
		if _, err := protodelim.MarshalTo(&file, method); err != nil {
			t.Fatal(err)
		}
		whole[file.Len()] = i + 1
	}
	for cut := range file.Len() + 1 {
		got, err := read(t, file.Bytes()[:cut])
		if count, ends := whole[cut]; ends != (err == nil) || len(got) != count || !ends && !strings.Contains(err.Error(), "the file ends within it") {
			t.Fatalf("cut at %d, it gives %d records and %v", cut, len(got), err)
		}
		for i := range got {
			if !proto.Equal(got[i], want[i]) {
				t.Fatalf("record %d is %v", i, got[i])
			}
		}
	}
	damaged := append([]byte{0, 1, 0xff}, file.Bytes()...)
	if _, err := read(t, damaged); err == nil || !strings.Contains(err.Error(), "methods.binpb: byte 1") {
		t.Errorf("a damaged record gives %v", err)
	}
	if got, err := read(t, damaged, dataflow.SkipMalformed()); len(got) != 4 {
		t.Errorf("with it skipped there are %d records and %v", len(got), err)
	}
	if _, err := read(t, []byte{0xff, 0xff, 0xff, 0xff, 0x7f}); err == nil || !strings.Contains(err.Error(), "64 MiB") {
		t.Errorf("a huge length gives %v", err)
	}
}
