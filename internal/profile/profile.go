// Package profile takes profiles of this process, and serves them as trees of calls.
package profile

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"runtime/pprof"
	"slices"
	"strconv"
	"time"

	"github.com/google/pprof/profile"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/web"
)

const (
	maxSeconds = 60
	// A frame with less than one in smallest of the total counts as its caller's own.
	smallest = 1000
)

// Request says which profile to take: cpu, for some time, or heap or goroutine.
type Request struct {
	Kind   string
	Length time.Duration
}

// Take returns a profile as go tool pprof reads it.
func Take(ctx context.Context, request Request) ([]byte, error) {
	var taken bytes.Buffer
	if request.Kind != "cpu" {
		err := pprof.Lookup(request.Kind).WriteTo(&taken, 0)
		return taken.Bytes(), err
	}
	if pprof.StartCPUProfile(&taken) != nil {
		return nil, errors.New("a CPU profile of this process is being taken already")
	}
	select {
	case <-time.After(request.Length):
	case <-ctx.Done():
	}
	pprof.StopCPUProfile()
	return taken.Bytes(), ctx.Err()
}

// Serve answers a request for a profile, which take gets.
func Serve(w http.ResponseWriter, r *http.Request, take func(context.Context, Request) ([]byte, error)) (any, error) {
	kind, format := cmp.Or(r.URL.Query().Get("kind"), "cpu"), cmp.Or(r.URL.Query().Get("format"), "json")
	seconds, err := web.Parameter(r, "seconds", 5, strconv.Atoi)
	if err != nil || seconds < 1 || seconds > maxSeconds || !slices.Contains([]string{"cpu", "heap", "goroutine"}, kind) || format != "json" && format != "pprof" {
		return nil, web.Refuse(http.StatusBadRequest, fmt.Errorf("kind must be cpu, heap or goroutine, seconds from 1 to %d, and format json or pprof", maxSeconds))
	}
	taken, err := take(r.Context(), Request{kind, time.Duration(seconds) * time.Second})
	if err != nil {
		return nil, err
	} else if format == "json" {
		return describe(taken)
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	_, _ = w.Write(taken) // the client has gone
	return nil, nil
}

type call struct {
	value   int64
	callees map[string]*call
}

func describe(taken []byte) (api.Profile, error) {
	parsed, err := profile.ParseData(taken)
	if err != nil {
		return api.Profile{}, err
	}
	// The last column is CPU time, bytes in use, or goroutines.
	column, root := len(parsed.SampleType)-1, &call{callees: map[string]*call{}}
	for _, sample := range parsed.Sample {
		at := root
		at.value += sample.Value[column]
		for _, location := range slices.Backward(sample.Location) {
			for _, line := range slices.Backward(location.Line) {
				if at.callees[line.Function.Name] == nil {
					at.callees[line.Function.Name] = &call{callees: map[string]*call{}}
				}
				at = at.callees[line.Function.Name]
				at.value += sample.Value[column]
			}
		}
	}
	described := api.Profile{Unit: parsed.SampleType[column].Unit, Total: root.value, Frames: []api.Frame{}}
	addCallees(&described, root, 0)
	return described, nil
}

// addCallees lists a call's, the largest first, and returns their sum.
func addCallees(to *api.Profile, caller *call, depth int) (listed int64) {
	for _, name := range slices.SortedFunc(maps.Keys(caller.callees), func(a, b string) int {
		return cmp.Or(cmp.Compare(caller.callees[b].value, caller.callees[a].value), cmp.Compare(a, b))
	}) {
		if callee, at := caller.callees[name], len(to.Frames); callee.value > to.Total/smallest {
			to.Frames = append(to.Frames, api.Frame{Function: name, Depth: depth, Value: callee.value})
			below := addCallees(to, callee, depth+1)
			to.Frames[at].Self, listed = callee.value-below, listed+callee.value
		}
	}
	return listed
}
