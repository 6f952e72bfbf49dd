// Command bench runs Sluice's built-in jobs beside Flink and Spark on the same
// files, checks that the answers agree, and prints a Markdown report. Run it
// from the root of the checkout; README.md gives the method.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/sluice-engine/sluice/bench/internal/checkout"
	"github.com/sluice-engine/sluice/bench/internal/figures"
)

type settings struct {
	workloads   []workload
	systems     []system
	repetitions int
	scale       float64
}

func main() {
	log.SetFlags(0)
	if len(os.Args) > 2 && os.Args[1] == launchArgument {
		os.Exit(launch(os.Args[2:]))
	}
	chosen, err := parseFlags()
	if err != nil {
		log.Print("bench: ", err)
		os.Exit(2)
	}
	if err := run(chosen); err != nil {
		log.Fatal("bench: ", err)
	}
}

func parseFlags() (chosen settings, err error) {
	workloadNames := flag.String("workloads", joinNames(workloads), "workloads to run, separated by commas; nexmark is all its queries")
	systemNames := flag.String("systems", joinNames(systems), "systems to run, separated by commas")
	flag.IntVar(&chosen.repetitions, "repetitions", 3, "timed runs of each system, after one warm-up")
	flag.Float64Var(&chosen.scale, "scale", 1, "share of each input's rows to use, as in 0.05 for a quick run")
	flag.Parse()
	switch {
	case flag.NArg() > 0:
		return chosen, fmt.Errorf("unexpected argument %q; name workloads with -workloads", flag.Arg(0))
	case chosen.repetitions < 1:
		return chosen, fmt.Errorf("-repetitions is %d, and must be at least 1", chosen.repetitions)
	case !(chosen.scale > 0 && chosen.scale <= 1):
		return chosen, fmt.Errorf("-scale is %v, and must be above 0 and at most 1", chosen.scale)
	}
	if chosen.workloads, err = pick(workloads, expandNexmark(*workloadNames)); err != nil {
		return chosen, err
	}
	chosen.systems, err = pick(systems, *systemNames)
	return chosen, err
}

func joinNames[T fmt.Stringer](all []T) string {
	var names []string
	for _, item := range all {
		names = append(names, item.String())
	}
	return strings.Join(names, ",")
}

// pick returns the items named in a comma-separated list, in their order in all.
func pick[T fmt.Stringer](all []T, list string) ([]T, error) {
	names := strings.Split(strings.ReplaceAll(list, " ", ""), ",")
	for _, name := range names {
		if !slices.ContainsFunc(all, func(item T) bool { return item.String() == name }) {
			return nil, fmt.Errorf("%q is not one of %s", name, joinNames(all))
		}
	}
	unnamed := func(item T) bool { return !slices.Contains(names, item.String()) }
	return slices.DeleteFunc(slices.Clone(all), unnamed), nil
}

func run(chosen settings) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if _, err := os.Stat(peersDir); err != nil {
		return fmt.Errorf("run this from the root of the checkout: %w", err)
	}
	environment := []string{figures.Machine()}
	for _, s := range chosen.systems {
		version, err := s.build(ctx)
		if err != nil {
			return err
		}
		environment = append(environment, version)
	}
	var results []result
	for _, w := range chosen.workloads {
		timings, err := runWorkload(ctx, w, chosen)
		if err != nil {
			return fmt.Errorf("%s: %w", w, err)
		}
		results = append(results, result{w, timings})
	}
	fmt.Print(report(results, chosen, environment))
	return nil
}

// runWorkload runs the systems in turn, round after round, so that a change in
// the machine's load falls on them all. Round 0 is the warm-up. A failure
// leaves its files behind.
func runWorkload(ctx context.Context, w workload, chosen settings) ([]timing, error) {
	var timings []timing
	for _, s := range chosen.systems {
		if w.jobs[s.String()] != "" {
			timings = append(timings, timing{system: s})
		}
	}
	if len(timings) == 0 {
		return nil, nil
	}
	warmUpInput, timedInput, err := w.prepareInputs(ctx, chosen.scale)
	if err != nil {
		return nil, err
	}
	runs := filepath.Join(checkout.WorkDir, "runs", w.name)
	if err := os.RemoveAll(runs); err != nil {
		return nil, err
	}
	var trials runner = firstAnswers{}
	if w.generates {
		trials = warmUpAnswers{firstAnswers{}}
	}
	if w.inKafka {
		loaded, err := loadTopics(ctx, timedInput)
		if err != nil {
			return nil, err
		}
		defer loaded.close()
		trials = loaded
	}
	for round := range 1 + chosen.repetitions {
		input := timedInput
		if round == 0 {
			input = warmUpInput
		}
		for i, t := range timings {
			scratch := filepath.Join(runs, fmt.Sprintf("%s-%d", t.system, round))
			measured, err := trials.run(ctx, trial{w, input, scratch, round == 0}, t.system)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", t.system, err)
			}
			label := "warm-up"
			if round > 0 {
				label = fmt.Sprintf("%d of %d", round, chosen.repetitions)
				timings[i].runs = append(timings[i].runs, measured)
			}
			log.Printf("%s, %s, %s: %s", w, t.system, label, measured)
		}
	}
	return timings, os.RemoveAll(runs)
}
