package main

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

var invoices = []string{
	`{"order":1001,"customer":"Bolt, Nut & Co","cents":4500}`,
	`{"order":1002,"customer":"Acme Tools","cents":129900}`,
	`{"order":1003,"customer":"Bolt, Nut & Co","cents":780}`,
	`{"order":1004,"cents":2500}`,
}

func job(orders, output string) func(*dataflow.Env) error {
	return func(env *dataflow.Env) error {
		dataflow.WriteCommitted(bill(env, orders, "data/customers.csv"), jsonLines[Invoice]{output})
		return nil
	}
}

// expect compares the lines of all that a folder holds, in any order.
func expect(t *testing.T, folder string, want []string) {
	t.Helper()
	entries, err := os.ReadDir(folder)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, entry := range entries {
		text, err := os.ReadFile(filepath.Join(folder, entry.Name()))
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")...)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEachOrderIsBilled(t *testing.T) {
	for _, mode := range []dataflow.Mode{dataflow.Batch, dataflow.Streaming} {
		output := t.TempDir()
		if _, err := dataflow.Run(t.Context(), job("data/orders.csv", output), dataflow.WithMode(mode), dataflow.WithParallelism(3)); err != nil {
			t.Fatal(err)
		}
		expect(t, output, invoices)

		if _, err := dataflow.Run(t.Context(), job("data/orders.csv", output)); err == nil || !strings.Contains(err.Error(), "is not empty") {
			t.Errorf("a second run into the folder gave %v", err)
		}
		expect(t, output, invoices)
	}
}

func TestARetriedTaskCountsOnce(t *testing.T) {
	output := t.TempDir()
	var seen atomic.Int64
	result, err := dataflow.Run(t.Context(), func(env *dataflow.Env) error {
		// With batches of one, two invoices have reached the sink when the third fails.
		flaky := op.TryMap(bill(env, "data/orders.csv", "data/customers.csv"), func(i Invoice) (Invoice, error) {
			if seen.Add(1) == 3 {
				return i, errors.New("a passing fault")
			}
			return i, nil
		})
		dataflow.WriteCommitted(flaky, jsonLines[Invoice]{output})
		return nil
	}, dataflow.WithParallelism(1), dataflow.WithBatchSize(1))
	if err != nil {
		t.Fatal(err)
	}
	if result.Retries != 1 || result.Written != 4 {
		t.Errorf("%d retries and %d records written, want 1 and 4", result.Retries, result.Written)
	}
	expect(t, output, invoices)
}

func TestABadRowFailsTheJobAtOnce(t *testing.T) {
	orders, output := filepath.Join(t.TempDir(), "orders.csv"), t.TempDir()
	if err := os.WriteFile(orders, []byte("number,customer,cents\n1,1,100\n2,1,free\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	result, err := dataflow.Run(t.Context(), job(orders, output))
	if err == nil || !strings.Contains(err.Error(), "orders.csv, the row at byte 30") {
		t.Fatalf("got %v", err)
	}
	if result.Retries != 0 {
		t.Errorf("it was retried %d times", result.Retries)
	}
	expect(t, output, nil)
}
