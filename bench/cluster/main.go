// Command cluster measures a cluster of real processes on loopback, and prints a
// Markdown report. Run it from the root of the checkout. The user's binary that it
// submits is this program again, with -job.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/sluice-engine/sluice/bench/internal/checkout"
	"github.com/sluice-engine/sluice/bench/internal/figures"
)

var (
	only  = flag.String("only", "start,submit,recovery,idle,wordcount,greenbuildings,locality,simulated,policies", "the measurements to take; there are also soak, and yarn and takeover, which need the servers of make services-up")
	runs  = flag.Int("runs", 5, "timed runs of each")
	scale = flag.Float64("scale", 1, "the share of the input of wordcount and greenbuildings to use; their target is judged only at 1")

	job = flag.String("job", "", "run this job and nothing else")
)

var (
	jobs         = map[string]func() error{"numbers": numbersJob, "splits": splitsJob, "ledger": ledgerJob}
	measurements = map[string]func(context.Context, *report) error{
		"start": timeToReady, "submit": timeToFirstRecord, "recovery": timeToRecover, "idle": idleMemory,
		"wordcount": wordCount.compare, "greenbuildings": greenBuildings.compare, "locality": sweepLocalityWait,
		"yarn": timeToSession, "takeover": timeToTakeOver, "simulated": simulatePolicies, "policies": runPolicies, "soak": soak,
	}
)

func main() {
	log.SetFlags(0)
	run := measureAll
	if flag.Parse(); *job != "" {
		if run = jobs[*job]; run == nil {
			log.Fatalf("there is no job %q", *job)
		}
	}
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func measureAll() error {
	names := strings.Split(*only, ",")
	for _, name := range names {
		if measurements[name] == nil {
			return fmt.Errorf("%q is not one of %s", name, strings.Join(slices.Sorted(maps.Keys(measurements)), ","))
		}
	}
	if *runs < 1 || !(*scale > 0 && *scale <= 1) {
		return fmt.Errorf("-runs must be at least 1, and -scale above 0 and at most 1, not %d and %v", *runs, *scale)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	version, err := checkout.Build(ctx)
	if err != nil {
		return err
	}
	var r report
	for _, name := range names {
		log.Print("measuring ", name)
		if err := measurements[name](ctx, &r); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	fmt.Printf("%s- Medians of %d, at scale %v\n- %s\n- %s\n", &r, *runs, *scale, figures.Machine(), version)
	return nil
}

// repeat takes a sample in each of -runs runs.
func repeat[T any](sample func() (T, error)) (samples []T, err error) {
	samples = make([]T, *runs)
	for i := 0; i < len(samples) && err == nil; i++ {
		samples[i], err = sample()
	}
	return samples, err
}
