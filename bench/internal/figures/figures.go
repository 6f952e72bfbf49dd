// Package figures spells what benchmarks measure, for their Markdown reports.
package figures

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Verdict marks a target as met or missed.
func Verdict(target string, met bool) string {
	if met {
		return target + ", met"
	}
	return target + ", **missed**"
}

// Table renders Markdown, or nothing if there are no rows.
func Table(rows [][]string, header ...string) string {
	if len(rows) == 0 {
		return ""
	}
	var text strings.Builder
	rule := slices.Repeat([]string{"---"}, len(header))
	for _, row := range append([][]string{header, rule}, rows...) {
		fmt.Fprintf(&text, "| %s |\n", strings.Join(row, " | "))
	}
	return text.String() + "\n"
}

// Seconds spells a duration.
func Seconds(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%.3f s", d.Seconds())
	}
	return fmt.Sprintf("%.2f s", d.Seconds())
}

// Machine names the processor and the memory where Linux tells them.
func Machine() string {
	facts := []string{fmt.Sprintf("%d cores", runtime.NumCPU())}
	if model := procValue("/proc/cpuinfo", "model name"); model != "" {
		facts = append(facts, model)
	}
	if kibibytes, err := strconv.ParseFloat(strings.TrimSuffix(procValue("/proc/meminfo", "MemTotal"), " kB"), 64); err == nil {
		facts = append(facts, fmt.Sprintf("%.0f GiB of memory", kibibytes/(1<<20)))
	}
	return strings.Join(append(facts, runtime.GOOS+"/"+runtime.GOARCH, runtime.Version()), ", ")
}

func procValue(file, name string) string {
	text, _ := os.ReadFile(file) // no file is no match
	if match := regexp.MustCompile(`(?m)^` + name + `\s*:\s*(.*)$`).FindSubmatch(text); match != nil {
		return string(match[1])
	}
	return ""
}
