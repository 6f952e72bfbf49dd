// Package metrics serves a process's figures, and its jobs', to Prometheus.
// They are read when they are asked for, so nothing is spent between two scrapes.
package metrics

import (
	"net/http"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Handler serves the Go runtime's and the process's metrics, and those that collect adds.
func Handler(collect func(Scrape)) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), collector(collect))
	// Two of a user's names can become one as they are made valid, which must not cost the whole scrape.
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
}

type collector func(Scrape)

func (collector) Describe(chan<- *prometheus.Desc) {}

func (collect collector) Collect(to chan<- prometheus.Metric) { collect(Scrape{to: to}) }

// Scrape takes metrics, and gives each its labels. Their names get the prefix sluice_.
type Scrape struct {
	to             chan<- prometheus.Metric
	labels, values []string
}

// With adds a label. Invalid UTF-8 does not become U+FFFD, which PromQL refuses in a query.
func (s Scrape) With(label, value string) Scrape {
	s.labels, s.values = append(slices.Clip(s.labels), label), append(slices.Clip(s.values), strings.ToValidUTF8(value, "?"))
	return s
}

// Gauge adds one.
func (s Scrape) Gauge(name, help string, value float64) {
	s.to <- prometheus.MustNewConstMetric(s.describe(name, help), prometheus.GaugeValue, value, s.values...)
}

// Flag adds a gauge that is 1 or 0.
func (s Scrape) Flag(name, help string, set bool) {
	if set {
		s.Gauge(name, help, 1)
	} else {
		s.Gauge(name, help, 0)
	}
}

// Counter adds one.
func (s Scrape) Counter(name, help string, value float64) {
	s.to <- prometheus.MustNewConstMetric(s.describe(name, help), prometheus.CounterValue, value, s.values...)
}

func (s Scrape) describe(name, help string) *prometheus.Desc {
	return prometheus.NewDesc("sluice_"+name, help, s.labels, nil)
}
