package kafka

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/segmentio/kafka-go/compress"

	"github.com/sluice-engine/sluice/connectors/kafka/internal/broker"
	"github.com/sluice-engine/sluice/dataflow"
)

const (
	scheme      = "kafka://"
	defaultPort = "9092"
	// fromGroup and endless stand beside broker.Earliest and broker.Latest.
	fromGroup = -3
	endless   = math.MaxInt64
)

// IsAddress reports whether a text starts as the address of a topic does.
func IsAddress(text string) bool { return strings.HasPrefix(strings.ToLower(text), scheme) }

// address is where a source or sink is, with its settings.
type address struct {
	brokers *broker.Roster
	topics  []string
	security
	patience time.Duration

	pattern *regexp.Regexp
	// start and end are times in milliseconds, or stand for a place.
	start, end int64
	group      string
	discover   time.Duration
	skipLost   bool

	atLeastOnce        bool
	transactionTimeout time.Duration
	compression        compress.Compression
	batchSize          int
}

// keys are the settings that an address may have.
type keys map[string]func(value string) error

func (a *address) sourceKeys() keys {
	return keys{
		"pattern": func(value string) (err error) {
			if _, err = regexp.Compile(value); err == nil {
				a.pattern, err = regexp.Compile("^(?:" + value + ")$")
			}
			return err
		},
		"start": timeOr(&a.start, map[string]int64{"earliest": broker.Earliest, "latest": broker.Latest, "group": fromGroup}),
		"end":   timeOr(&a.end, map[string]int64{"latest": broker.Latest}),
		"group": text(&a.group), "discover": duration(&a.discover), "skip-lost": oneOf(&a.skipLost, truth),
	}
}

func (a *address) sinkKeys() keys {
	return keys{
		"guarantee":           oneOf(&a.atLeastOnce, map[string]bool{"exactly-once": false, "at-least-once": true}),
		"transaction-timeout": duration(&a.transactionTimeout),
		"compression": oneOf(&a.compression, map[string]compress.Compression{
			"none": compress.None, "gzip": compress.Gzip, "snappy": compress.Snappy, "lz4": compress.Lz4, "zstd": compress.Zstd,
		}),
		"batch-size": func(value string) error {
			size, err := humanize.ParseBytes(value)
			if a.batchSize = int(size); err != nil || size < 1<<10 || size > 32<<20 {
				return errors.New("expected a size from 1KiB to 32MiB")
			}
			return nil
		},
	}
}

var topicName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-zA-Z0-9._-]{1,249}$`) })

// parseAddress never repeats a part of the text that could be a password.
func parseAddress(uri string, own func(*address) keys) (*address, error) {
	a := &address{
		patience: 2 * time.Minute, start: broker.Earliest, end: endless, discover: 10 * time.Second,
		transactionTimeout: 15 * time.Minute, batchSize: 512 << 10,
	}
	if err := a.parse(strings.TrimSpace(uri), own(a)); err != nil {
		return a, dataflow.Usagef("the Kafka address cannot be used: %w", err)
	}
	return a, nil
}

func (a *address) parse(uri string, known keys) error {
	if !IsAddress(uri) {
		return errors.New("it must be as in kafka://broker:9092/topic")
	}
	place, query, _ := strings.Cut(uri[len(scheme):], "?")
	if strings.Contains(place, "@") || strings.Contains(query, "@") && !strings.Contains(place, "/") {
		return errors.New("it must hold no password: add sasl=MECHANISM&user=NAME&password=env:VARIABLE")
	}
	brokers, topics, _ := strings.Cut(strings.TrimSuffix(place, "/"), "/")
	var hosts []string
	for host := range strings.SplitSeq(brokers, ",") {
		if _, _, err := net.SplitHostPort(host); err != nil {
			host += ":" + defaultPort
		}
		name, port, err := net.SplitHostPort(host)
		if _, bad := strconv.ParseUint(port, 10, 16); err != nil || bad != nil || name == "" || strings.ContainsRune(name, ' ') {
			return errors.New("its brokers must be as in kafka://one:9092,two:9092/topic")
		}
		hosts = append(hosts, host)
	}
	a.brokers = broker.NewRoster(hosts...)
	maps.Copy(known, a.securityKeys())
	known["timeout"] = duration(&a.patience)
	if err := known.apply(query); err != nil {
		return err
	}
	if a.topics = slices.Compact(slices.Sorted(strings.SplitSeq(topics, ","))); topics == "" {
		a.topics = nil
	}
	switch bad := slices.IndexFunc(a.topics, func(name string) bool { return !topicName().MatchString(name) }); {
	case bad >= 0:
		return fmt.Errorf("%q is no topic's name; several are apart by commas, and pattern=REGEXP finds them by name", a.topics[bad])
	case (a.topics == nil) == (a.pattern == nil):
		return errors.New("it must name a topic, as in kafka://broker:9092/topic, or else have a pattern")
	case a.start == fromGroup && a.group == "":
		return errors.New("start=group needs group=NAME")
	case a.start >= 0 && a.end >= 0 && a.end < a.start:
		return errors.New("its end is before its start")
	}
	return a.checkSecurity()
}

// apply takes + as itself, since zones and patterns have it.
func (known keys) apply(query string) error {
	seen := map[string]bool{}
	for setting := range strings.SplitSeq(query, "&") {
		key, escaped, _ := strings.Cut(setting, "=")
		value, err := url.PathUnescape(escaped)
		switch {
		case setting == "":
			continue
		case known[key] == nil && seen["password"]:
			return errors.New("what follows its password is no setting")
		case known[key] == nil:
			return fmt.Errorf("%q is no setting here, only %s", key, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
		case seen[key]:
			return fmt.Errorf("%s is set twice", key)
		case err != nil || value == "":
			return fmt.Errorf("%s needs a value, in which %% is written %%25", key)
		}
		if seen[key], err = true, known[key](value); err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
	}
	return nil
}

var truth = map[string]bool{"true": true, "false": false}

func text(into *string) func(string) error {
	return func(value string) error {
		*into = value
		return nil
	}
}

func oneOf[T any](into *T, choices map[string]T) func(string) error {
	return func(value string) error {
		choice, known := choices[strings.ToLower(value)]
		if !known {
			return fmt.Errorf("expected %s", strings.Join(slices.Sorted(maps.Keys(choices)), " or "))
		}
		*into = choice
		return nil
	}
}

func duration(into *time.Duration) func(string) error {
	return func(value string) (err error) {
		if *into, err = time.ParseDuration(value); err != nil || *into < time.Millisecond || into.Milliseconds() > math.MaxInt32 {
			return errors.New("expected a duration from 1ms to 596h")
		}
		return nil
	}
}

func timeOr(into *int64, places map[string]int64) func(string) error {
	return func(value string) error {
		if at, err := time.Parse(time.RFC3339, value); err == nil {
			*into = max(0, at.UnixMilli())
		} else if err := oneOf(into, places)(value); err != nil {
			return fmt.Errorf("%w, or a time with its zone, as in 2025-01-31T12:00:00Z", err)
		}
		return nil
	}
}

// wants reports whether a source reads a topic.
func (a *address) wants(topic string) bool {
	return slices.Contains(a.topics, topic) || a.pattern != nil && a.pattern.MatchString(topic)
}
