package kafka

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice-engine/sluice/connectors/kafka/internal/broker"
)

func TestAnAddressIsReadAsPeopleTypeIt(t *testing.T) {
	a, err := parseAddress(" KAFKA://one,two:1,[::1]/b,a,b/?start=2025-01-31T13:00:00+01:00&group=a%26b&\n", (*address).sourceKeys)
	if err != nil || !reflect.DeepEqual(a.brokers, broker.NewRoster("one:9092", "two:1", "[::1]:9092")) || !slices.Equal(a.topics, []string{"a", "b"}) ||
		a.start != time.Date(2025, 1, 31, 12, 0, 0, 0, time.UTC).UnixMilli() || a.group != "a&b" {
		t.Fatalf("got %+v, %v", a, err)
	}
}

func TestAWrongAddressIsRefusedWithoutItsPassword(t *testing.T) {
	for uri, want := range map[string]string{
		"broker:9092/topic":                                "as in kafka://broker:9092/topic",
		"kafka://broker":                                   "must name a topic",
		"kafka:///topic":                                   "its brokers",
		"kafka://broker:port/topic":                        "its brokers",
		"kafka://broker/topic*":                            "pattern=REGEXP",
		"kafka://broker/topic?pattern=t":                   "or else have a pattern",
		"kafka://broker?pattern=(":                         "missing closing )",
		"kafka://broker/topic?begin=latest":                `"begin" is no setting`,
		"kafka://broker/topic?compression=gzip":            `"compression" is no setting`,
		"kafka://broker/topic?start=2025-01-31":            "a time with its zone",
		"kafka://broker/topic?start=group":                 "needs group=NAME",
		"kafka://broker/topic?group=a&group=b":             "set twice",
		"kafka://broker/topic?group=":                      "needs a value",
		"kafka://broker/topic?timeout=5":                   "expected a duration",
		"kafka://broker/topic?sasl=plain":                  "go together",
		"kafka://broker/topic?key=k.pem":                   "key needs cert",
		"kafka://me:SECRET@broker/topic":                   "no password",
		"kafka://me:a/SECRET@broker/topic":                 "no password",
		"kafka://me:a?SECRET@broker/topic":                 "no password",
		"kafka://broker/topic?password=SECRET":             "env:VARIABLE or file:PATH",
		"kafka://broker/topic?password=env:a&SECRET":       "no setting",
		"kafka://broker/topic?sasl.password=SECRET":        "no setting",
		"kafka://broker/topic?password=SECRET%&sasl=plain": "needs a value",
	} {
		if _, err := parseAddress(uri, (*address).sourceKeys); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%s gives %v, want %q", uri, err, want)
		}
	}
}
