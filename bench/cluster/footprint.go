package main

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-engine/sluice/internal/api"
)

// footprint is what a cluster's processes and folders hold at one time, by name.
type footprint map[string]float64

var processMetrics = map[string]struct {
	name string
	unit float64
}{"go_goroutines": {"goroutines", 1}, "process_open_fds": {"descriptors", 1}, "process_resident_memory_bytes": {"resident MiB", 1 << 20}, "go_memstats_next_gc_bytes": {"heap goal MiB", 1 << 20}}

// footprint looks at the JobManager and the first TaskManager.
func (s *site) footprint(ctx context.Context) (footprint, error) {
	members, err := s.rest.TaskManagers(ctx)
	if err != nil {
		return nil, err
	}
	f, first := footprint{}, slices.MinFunc(members, func(a, b api.TaskManager) int { return strings.Compare(a.ID, b.ID) })
	for owner, address := range map[string]string{"JobManager": s.address, "TaskManager": first.Address} {
		if err := s.scrape(ctx, f, owner, address); err != nil {
			return nil, err
		}
	}
	for _, worker := range childrenOf(first.PID) {
		descriptors, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", worker)) // it may have ended
		pages, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", worker))
		var size, resident int
		if _, err := fmt.Sscan(string(pages), &size, &resident); err == nil {
			f["its worker: descriptors"], f["its worker: resident MiB"] = float64(len(descriptors)), float64(resident*os.Getpagesize())/(1<<20)
		}
	}
	f["TaskManager: workers"] = float64(len(childrenOf(first.PID)))
	for name, folder := range map[string]string{"JobManager": "jobmanager", "TaskManager": first.ID, "checkpoints": "checkpoints"} {
		f[name+": files"], f[name+": MiB on disk"] = contentsOf(filepath.Join(s.dir, folder))
	}
	return f, nil
}

func (s *site) scrape(ctx context.Context, f footprint, owner, address string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+"/metrics", nil)
	if err != nil {
		return err
	}
	request.Close = true
	request.Header.Set("Authorization", "Bearer "+string(s.token))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	for _, metric := range slices.Sorted(maps.Keys(processMetrics)) {
		found := regexp.MustCompile(`(?m)^` + metric + ` (\S+)$`).FindSubmatch(text)
		if found == nil {
			return fmt.Errorf("the %s has no %s", owner, metric)
		}
		value, _ := strconv.ParseFloat(string(found[1]), 64) // Prometheus wrote it
		f[owner+": "+processMetrics[metric].name] = value / processMetrics[metric].unit
	}
	return nil
}

func childrenOf(parent int) (children []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", parent)) // the pattern is valid
	for _, list := range lists {
		text, _ := os.ReadFile(list) // its thread may have ended
		for word := range strings.FieldsSeq(string(text)) {
			if child, err := strconv.Atoi(word); err == nil {
				children = append(children, child)
			}
		}
	}
	return children
}

// contentsOf passes over files that go while it looks.
func contentsOf(folder string) (files, mebibytes float64) {
	_ = filepath.Walk(folder, func(_ string, info fs.FileInfo, _ error) error {
		if info != nil && !info.IsDir() {
			files, mebibytes = files+1, mebibytes+float64(info.Size())/(1<<20)
		}
		return nil
	})
	return files, mebibytes
}
