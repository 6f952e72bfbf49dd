// Package javaclient drives Kafka's own Java producer, consumer and admin client,
// which judge the connector in tests and benchmarks.
package javaclient

import (
	"bufio"
	_ "embed"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/sluice-engine/sluice/internal/services"
)

//go:embed Client.java
var program []byte

// Client is one JVM. It does one thing at a time, for any goroutine.
type Client struct {
	mu      sync.Mutex
	process *exec.Cmd
	stdin   io.Closer
	orders  *bufio.Writer
	answers *bufio.Reader
}

// Start sets Kafka's variables in this process, and starts a client of its brokers.
func Start() (*Client, error) {
	folder, err := os.MkdirTemp("", "javaclient")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	source := filepath.Join(folder, "Client.java")
	if err := errors.Join(services.Load("kafka"), os.WriteFile(source, program, 0o600)); err != nil {
		return nil, err
	}
	process := exec.Command("java", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Dorg.slf4j.simpleLogger.defaultLogLevel=error",
		"-classpath", os.Getenv("KAFKA_CLASSPATH"), source, os.Getenv("KAFKA_BROKERS"))
	process.Stderr = os.Stderr
	stdin, err := process.StdinPipe()
	stdout, other := process.StdoutPipe()
	if err := errors.Join(err, other, process.Start()); err != nil {
		return nil, err
	}
	c := &Client{process: process, stdin: stdin, orders: bufio.NewWriter(stdin), answers: bufio.NewReader(stdout)}
	_, err = c.Do("transactions")
	return c, err
}

// Close ends the JVM.
func (c *Client) Close() error { return errors.Join(c.stdin.Close(), c.process.Wait()) }

// Do gives one of the orders that Client.java knows, and returns the lines of its answer.
func (c *Client) Do(words ...any) (lines []string, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	fmt.Fprintln(c.orders, words...)
	for err = c.orders.Flush(); err == nil; {
		var line string
		if line, err = c.answers.ReadString('\n'); line == ".\n" {
			return lines, nil
		} else if strings.HasPrefix(line, "!") {
			err = errors.New(strings.TrimSpace(line[1:]))
		}
		lines = append(lines, strings.TrimSpace(line))
	}
	return nil, fmt.Errorf("Kafka's Java client, at %v: %w", words, err) //nolint:staticcheck // a name
}

// Record is one of a topic's. Nil is Kafka's null.
type Record struct {
	// Partition -1 and Millis 0 leave them to the producer.
	Partition      int32
	Offset, Millis int64
	Key, Value     []byte
	Headers        []Header
}

// Header is one of a Record's. Its key has no blank.
type Header struct {
	Key   string
	Value []byte
}

// Send gives a record to a producer that an earlier order has made. A later order reports a failure.
func (c *Client) Send(producer, topic string, r Record) {
	c.mu.Lock()
	defer c.mu.Unlock()
	words := []any{"send", producer, topic, r.Partition, r.Millis, wordOf(r.Key), wordOf(r.Value)}
	for _, header := range r.Headers {
		words = append(words, header.Key, wordOf(header.Value))
	}
	fmt.Fprintln(c.orders, words...)
}

// Consume returns what a topic shows now, to a consumer that is read_committed or read_uncommitted.
func (c *Client) Consume(topic, isolation string) (records []Record, err error) {
	lines, err := c.Do("consume", topic, isolation)
	for _, line := range lines {
		words := strings.Fields(line)
		number := func(i int) int64 {
			n, _ := strconv.ParseInt(words[i], 10, 64)
			return n
		}
		r := Record{Partition: int32(number(0)), Offset: number(1), Millis: number(2), Key: bytesOf(words[3]), Value: bytesOf(words[4])}
		for i := 5; i < len(words); i += 2 {
			r.Headers = append(r.Headers, Header{words[i], bytesOf(words[i+1])})
		}
		records = append(records, r)
	}
	return records, err
}

func wordOf(data []byte) string {
	if data == nil {
		return "-"
	}
	return "x" + hex.EncodeToString(data)
}

func bytesOf(word string) []byte {
	if word == "-" {
		return nil
	}
	data, _ := hex.AppendDecode([]byte{}, []byte(word[1:]))
	return data
}
