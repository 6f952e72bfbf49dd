package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/sluice-engine/sluice/dataflow"
)

var (
	gateFolder = flag.String("gate", "", "a folder: the job waits at --hold until it has a file named open")
	holdAt     = flag.String("hold", "", "build, read, trickle, count, round or printed")
	holdOn     = flag.String("hold-on", "", "the only node that waits")
)

// sign tells the test that this process has reached a place.
func sign(place string) {
	if *gateFolder != "" {
		_ = os.WriteFile(filepath.Join(*gateFolder, fmt.Sprintf("%s.%d.%s", place, os.Getpid(), node)), nil, 0o600)
	}
}

// held pauses and reports true if the job is to wait at this place.
func held(place string) bool {
	if place != *holdAt || *holdOn != "" && *holdOn != node {
		return false
	} else if _, err := os.Stat(filepath.Join(*gateFolder, "open")); err == nil {
		return false
	}
	sign(place)
	time.Sleep(10 * time.Millisecond)
	return true
}

func wait(s *dataflow.Subtask, place string) error {
	for s.Context().Err() == nil && held(place) {
	}
	return s.Context().Err()
}
