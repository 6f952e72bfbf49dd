package avro_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/sluice-engine/sluice/connectors/avro"
	"github.com/sluice-engine/sluice/connectors/kafka"
	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

type click struct {
	User int64  `avro:"user"`
	Page string `avro:"page"`
}

const (
	clickSchema = `{"type":"record","name":"Click","fields":[{"name":"user","type":"long"},{"name":"page","type":"string","default":"/"}]}`
	olderSchema = `{"type":"record","name":"Click","fields":[{"name":"agent","type":"string"},{"name":"user","type":"int"}]}`
)

// newRegistry plays a registry that has the older schema as 1, the current as 2, and another as 3.
func newRegistry() *httptest.Server {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /schemas/ids/{id}", func(w http.ResponseWriter, r *http.Request) {
		schema, known := map[string]string{"1": olderSchema, "2": clickSchema, "3": `"string"`}[r.PathValue("id")]
		if _, password, _ := r.BasicAuth(); password == "wrong" {
			w.WriteHeader(http.StatusUnauthorized)
		} else if !known {
			http.Error(w, `{"error_code":40403,"message":"Schema not found"}`, http.StatusNotFound)
		} else {
			_ = json.NewEncoder(w).Encode(map[string]string{"schema": schema})
		}
	})
	routes.HandleFunc("POST /subjects/clicks-value/versions", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"id":2}`) })
	return httptest.NewServer(routes)
}

// For a topic, give clicks.Values() to kafka.ReadStream, and clicks.AsValues("clicks-value") to kafka.Write.
func Example() {
	registry := newRegistry()
	defer registry.Close()
	var upgraded *values.Collected[[]byte]
	if _, err := dataflow.Run(context.Background(), func(env *dataflow.Env) error {
		clicks := avro.NewCodec[click](env, registry.URL, clickSchema)
		// Schema 1 has the agent "x" and the user 7, and no page.
		decoded := op.TryMap(values.Slice(env, [][]byte{{0, 0, 0, 0, 1, 2, 'x', 14}}), clicks.Decode)
		upgraded = values.Collect(op.TryMap(decoded, func(c click) ([]byte, error) { return clicks.Encode("clicks-value", c) }))
		return nil
	}); err != nil {
		log.Panic(err)
	}
	fmt.Printf("%q\n", upgraded.Records())
	// Output: ["\x00\x00\x00\x00\x02\x0e\x02/"]
}

func codecOf(t *testing.T, registry string, options ...dataflow.RunOption) (c *avro.Codec[click]) {
	if _, err := dataflow.Run(t.Context(), func(env *dataflow.Env) error {
		c = avro.NewCodec[click](env, registry, clickSchema)
		values.Collect(values.Slice(env, []int{}))
		return nil
	}, options...); err != nil {
		t.Fatal(err)
	}
	return c
}

func TestAWrongMessageIsNeverARecord(t *testing.T) {
	registry := newRegistry()
	defer registry.Close()
	clicks := codecOf(t, registry.URL)
	whole, err := clicks.Encode("clicks-value", click{1 << 40, "/page"})
	if got, other := clicks.Decode(whole); err != nil || other != nil || got != (click{1 << 40, "/page"}) {
		t.Fatal(got, err, other)
	}
	wrong := map[string]string{
		`{"user":1}`: "Confluent's framing", "\x00\x00\x00\x00\x09\x02": "no schema 9", "\x00\x00\x00\x00\x03\x00": "does not fit", string(whole) + "x": "goes on after",
		"\x00\x00\x00\x00\x02\x02\xfe\xff\xff\xff\x07": "schema 2",
	}
	for cut := 5; cut < len(whole); cut++ {
		wrong[string(whole[:cut])] = "schema 2"
	}
	for message, want := range wrong {
		if got, err := clicks.Decode([]byte(message)); err == nil || !strings.Contains(err.Error(), want) || errors.Is(err, kafka.ErrUnavailable) {
			t.Errorf("%q gives %v and %v, want %q", message, got, err, want)
		}
	}
}

func TestARegistryThatFailsIsNotTheRecordsFault(t *testing.T) {
	registry := newRegistry()
	t.Setenv("REGISTRY", strings.Replace(registry.URL, "//", "//me:wrong@", 1))
	refused, gone := codecOf(t, "secret:registry", dataflow.WithSecret("registry", "env:REGISTRY")), codecOf(t, registry.URL)
	message := []byte{0, 0, 0, 0, 2, 2, 0}
	_, unauthorized := refused.Decode(message)
	registry.Close()
	_, down := gone.Decode(message)
	for _, err := range []error{unauthorized, down} {
		if !errors.Is(err, kafka.ErrUnavailable) || strings.Contains(err.Error(), "wrong") {
			t.Errorf("the error is %v", err)
		}
	}
}
