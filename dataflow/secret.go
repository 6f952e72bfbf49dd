package dataflow

import (
	"maps"
	"slices"

	"github.com/sluice-engine/sluice/internal/build"
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/secrets"
)

// Secret is one that --secret has given the job. It prints as its name, and no record or state can hold it.
type Secret struct {
	name string
	read func() (string, error)
}

// Secret returns the secret of that name. The job fails to build if it was given none.
func (e *Env) Secret(name string) Secret {
	given := (*build.Env)(e).Defaults().Secrets
	if !given.Has(name) {
		err := Usagef("the job needs the secret %s: give it as --secret %[1]s=env:VARIABLE or %[1]s=file:PATH", name)
		e.Fail(err)
		return Secret{name, func() (string, error) { return "", err }}
	}
	return Secret{name, func() (string, error) { return given.Value(name) }}
}

// Value is for subtasks, and for the methods of a source or sink. While the job
// is built it may be missing, as it is in a cluster's client. The engine takes it
// out of the job's logs and errors.
func (s Secret) Value() (string, error) {
	value, err := s.read()
	return value, Permanent(err)
}

func (s Secret) String() string { return "[secret " + s.name + "]" }

// hidingReports takes secrets out of what tasks report.
func hidingReports(hidden *secrets.Set, send func(control.Report)) func(control.Report) {
	if hidden == nil {
		return send
	}
	return func(report control.Report) {
		switch news := report.News.(type) {
		case control.Ended:
			hideInCounters(hidden, &news.Counters)
			report.News = news
		case control.Counters:
			hideInCounters(hidden, &news)
			report.News = news
		}
		send(report.MapError(hidden.HideIn))
	}
}

// hideInCounters changes nothing that the task still has.
func hideInCounters(hidden *secrets.Set, counters *control.Counters) {
	counters.Stall = hidden.Hide(counters.Stall)
	for i := range counters.Keys {
		counters.Keys[i].Key = hidden.Hide(counters.Keys[i].Key)
	}
	if counters.Time != nil {
		counters.Time = new(*counters.Time)
		counters.Time.Holder = hidden.Hide(counters.Time.Holder)
	}
	for _, operator := range counters.Operators {
		hideInNames(hidden, operator.Named)
		hideInNames(hidden, operator.Gauges)
		hideInNames(hidden, operator.Histograms)
	}
}

func hideInNames[V any](hidden *secrets.Set, named map[string]V) {
	for _, name := range slices.Sorted(maps.Keys(named)) {
		value := named[name]
		delete(named, name)
		named[hidden.Hide(name)] = value
	}
}
