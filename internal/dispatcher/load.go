package dispatcher

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/eventtime"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/scheduler"
)

const (
	// minSkew is the fewest records whose uneven spread is worth a word, or a tenth of that in an interval.
	// It is minHotSkew if a key is known to be hot, which takes minSampled keys and hotShare of them.
	minSkew, minHotSkew = 100_000, 1000
	minSampled          = 64
	hotShare            = 0.2
	// shownKey is the most characters that are shown of one.
	shownKey = 120
	// longCall is how long a call must last to be shown.
	longCall = time.Second
)

// interval is a task's last few seconds, or all of its life.
type interval struct{ now, before *control.Counters }

func intervalOf(t *scheduler.Task) interval { return interval{&t.Now, &t.Before} }

func (i interval) length() time.Duration { return max(1, i.now.Age()-i.before.Age()) }

func (i interval) share(part time.Duration) float64 { return float64(part) / float64(i.length()) }

func (i interval) rate(records int64) float64 { return float64(records) / i.length().Seconds() }

func (i interval) shares() api.Shares {
	return api.Shares{Busy: i.share(i.now.Busy - i.before.Busy), BackPressured: i.share(i.now.BackPressured - i.before.BackPressured)}
}

// operator returns the counters at both ends of the operator that is at a place in the task's list.
func (i interval) operator(at int) (now, before control.OperatorCounters) {
	if at < len(i.before.Operators) {
		before = i.before.Operators[at]
	}
	return i.now.Operators[at], before
}

func sum(counts []int64) (total int64) {
	for _, count := range counts {
		total += count
	}
	return total
}

func countAt(counts []int64, index int) int64 {
	if index < len(counts) {
		return counts[index]
	}
	return 0
}

// flows is what running tasks have passed in their intervals.
type flows struct {
	// rates is by operator and output, and taken by streaming operator and subtask.
	rates map[[2]int]float64
	taken map[int][]int64
}

// addLoad describes the operators, chains and exchanges.
func addLoad(p *api.Progress, plan *graph.Plan, s *scheduler.Status) {
	for id := range plan.Nodes {
		addOperator(p, &plan.Nodes[id], &s.Operators[id])
	}
	for id, chain := range plan.Chains {
		head, finished := &s.Operators[chain.Nodes[0]], s.Finished[chain.Stage]
		if plan.Stages[chain.Stage].Streaming {
			finished *= chain.Parallelism
		}
		if head := &plan.Nodes[chain.Nodes[0]]; head.Step != nil || head.Is(graph.OnEachHost) {
			chain.Parallelism = s.Regions[chain.Stage]
		}
		whole := interval{&control.Counters{Busy: head.Busy, Idle: head.Idle, BackPressured: head.BackPressured}, new(control.Counters)}
		for _, node := range chain.Nodes {
			p.Operators[node].Load = whole.share(s.Operators[node].Own)
		}
		p.Chains = append(p.Chains, api.ChainLoad{
			Name: plan.ChainName(id), Operators: chain.Nodes, Parallelism: chain.Parallelism, Finished: min(finished, chain.Parallelism),
			Shares: whole.shares(), MostBusy: whole.shares().Busy,
		})
	}
	recent := flows{map[[2]int]float64{}, map[int][]int64{}}
	for rest := s.Running; len(rest) > 0; {
		chain := rest[0].ID.Chain
		end := cmp.Or(slices.IndexFunc(rest, func(t scheduler.Task) bool { return t.ID.Chain != chain })+1, len(rest)+1) - 1
		addRunning(p, plan, rest[:end], recent)
		rest = rest[end:]
	}
	for _, edge := range plan.Edges {
		if edge.Transport == graph.Chained {
			continue
		}
		exchange := api.Exchange{
			From: edge.From, To: edge.To, Partitioning: string(edge.Partitioning), Blocking: edge.Transport == graph.Blocking, Feedback: edge.Role == graph.Feedback,
			Records: countAt(s.Operators[edge.From].Outputs, edge.Output), Rate: recent.rates[[2]int{edge.From, edge.Output}],
		}
		if consumer := &p.Operators[edge.To]; edge.Partitioning == graph.Hash {
			hot, taken := hotKeyOf(s.Keys[edge.Result]), consumer.BySubtask
			least := int64(minSkew)
			if lately := recent.taken[edge.To]; len(lately) == len(taken) {
				taken, least = lately, minSkew/10
			}
			if hot != nil {
				least = minHotSkew
			}
			if skew := skewOf(taken, least); skew != nil {
				consumer.Skew, exchange.HotKey = skew, hot
			}
		}
		p.Exchanges = append(p.Exchanges, exchange)
	}
}

func addOperator(p *api.Progress, node *graph.Node, counts *scheduler.Operator) {
	o := api.Operator{
		Name: node.Name, Site: node.Site, Chain: node.Chain, Source: node.Is(graph.Source), RecordsIn: counts.RecordsIn, RecordsOut: sum(counts.Outputs),
		BySubtask: make([]int64, node.Parallelism), Counters: counts.Named, Histograms: counts.Histograms,
		Busy: api.Millis(counts.Busy), Idle: api.Millis(counts.Idle), BackPressured: api.Millis(counts.BackPressured), Own: api.Millis(counts.Own),
	}
	copy(o.BySubtask, counts.BySubtask)
	for subtask, gauges := range counts.Gauges {
		for name, value := range gauges {
			o.Gauges = append(o.Gauges, api.Gauge{Name: name, Subtask: subtask, Value: value})
		}
	}
	slices.SortFunc(o.Gauges, func(a, b api.Gauge) int { return cmp.Or(cmp.Compare(a.Name, b.Name), a.Subtask-b.Subtask) })
	if p.Operators = append(p.Operators, o); o.Source || node.Is(graph.Intake) && counts.RecordsIn == 0 {
		p.Read += o.RecordsOut
	} else if node.Is(graph.Sink) {
		p.Written += o.RecordsIn
	}
	for name, count := range counts.Named {
		p.Counters[name] += count
	}
}

// addRunning puts the last few seconds of one chain's running tasks in place of its whole past.
func addRunning(p *api.Progress, plan *graph.Plan, tasks []scheduler.Task, recent flows) {
	chain, watermark := &p.Chains[tasks[0].ID.Chain], int64(eventtime.End)
	chain.Running, chain.Shares, chain.MostBusy = len(tasks), api.Shares{}, -1
	for at := range tasks {
		lately, subtask := intervalOf(&tasks[at]), tasks[at].ID.Subtask
		shares := lately.shares()
		chain.Busy += shares.Busy / float64(len(tasks))
		chain.BackPressured += shares.BackPressured / float64(len(tasks))
		if shares.Busy > chain.MostBusy {
			chain.Busiest, chain.MostBusy = subtask, shares.Busy
		}
		// A source task with nothing to read holds nothing back.
		if source := lately.now.Time; source == nil || source.Active {
			watermark = min(watermark, watermarkOf(lately.now))
		}
		for place := range lately.now.Operators {
			now, before := lately.operator(place)
			o := &p.Operators[now.Node]
			o.RateIn += lately.rate(now.RecordsIn - before.RecordsIn)
			for output, records := range now.Outputs {
				rate := lately.rate(records - countAt(before.Outputs, output))
				o.RateOut += rate
				recent.rates[[2]int{now.Node, output}] += rate
			}
			if chain.Busiest == subtask {
				o.Load = lately.share(now.Own - before.Own)
			}
			if now.Lags {
				o.Backlog = new(*cmp.Or(o.Backlog, new(int64)) + now.Backlog)
			}
			if lasted := api.Millis(now.Holding); isOverdue(&plan.Nodes[now.Node], &now) && (o.Call == nil || lasted > o.Call.Duration) {
				o.Call = &api.Call{Subtask: subtask, Duration: lasted}
			}
			if plan.Nodes[now.Node].Streaming {
				recent.taken[now.Node] = append(recent.taken[now.Node], make([]int64, subtask+1-len(recent.taken[now.Node]))...)
				recent.taken[now.Node][subtask] = now.RecordsIn - before.RecordsIn
			}
		}
	}
	chain.Watermark = timeOf(watermark)
}

// isOverdue reports whether an operator's call has lasted far longer than its earlier records would
// explain. For a batch operator to sort or merge all that it holds is one long call, and no sign of trouble.
func isOverdue(node *graph.Node, c *control.OperatorCounters) bool {
	perRecord := float64(c.Own-c.Holding) / float64(max(1, c.RecordsIn-c.Taken))
	if c.RecordsIn == c.Taken {
		perRecord = 0
	}
	// A workflow's task is one call, however long it takes.
	return node.Step == nil && c.Holding >= max(longCall, time.Duration(3*perRecord*float64(c.Taken))) && (node.Streaming || !node.Is(graph.Spills))
}

// skewOf is set if one subtask got so many records, and twice as many as the others do on average.
func skewOf(taken []int64, least int64) *api.Skew {
	most, all, others := slices.Max(taken), sum(taken), int64(len(taken)-1)
	if others == 0 || most < least || most*others <= 2*(all-most) {
		return nil
	}
	return &api.Skew{Subtask: slices.Index(taken, most), Share: float64(most) / float64(all)}
}

func hotKeyOf(keys scheduler.Keys) (hot *api.HotKey) {
	for _, key := range slices.Sorted(maps.Keys(keys.Common)) {
		if share := float64(keys.Common[key]) / float64(keys.Sampled); keys.Sampled >= minSampled && share >= hotShare && (hot == nil || share > hot.Share) {
			if hot = (&api.HotKey{Key: key, Share: share}); utf8.RuneCountInString(key) > shownKey {
				hot.Key = fmt.Sprintf("%.*s…", shownKey, key)
			}
		}
	}
	return hot
}

func describeTask(plan *graph.Plan, t *scheduler.Task) api.Task {
	lately, head := intervalOf(t), plan.Chains[t.ID.Chain].Nodes[0]
	shown := api.Task{
		Chain: t.ID.Chain, Name: plan.ChainName(t.ID.Chain), Subtask: t.ID.Subtask, Round: t.ID.Round, Attempt: t.ID.Attempt, Speculative: t.Speculative,
		Status: stateOf(t.Ended, t.Err != nil && !t.Cancelled, t.Cancelled), TaskManager: t.TaskManager, Host: t.Host, Locality: t.Level.String(),
		LocalBytes: t.LocalBytes, RemoteBytes: t.RemoteBytes, Duration: api.Millis(t.Now.Age()), Shares: lately.shares(), Watermark: timeOf(watermarkOf(&t.Now)),
	}
	place := slices.IndexFunc(t.Now.Operators, func(c control.OperatorCounters) bool { return c.Node == head })
	if place < 0 {
		return shown
	}
	now, before := lately.operator(place)
	if plan.Nodes[head].Is(graph.Source) {
		now.RecordsIn, before.RecordsIn = sum(now.Outputs), sum(before.Outputs)
	}
	if shown.Records, shown.Rate = now.RecordsIn, lately.rate(now.RecordsIn-before.RecordsIn); now.Lags && !t.Ended {
		shown.Backlog = &now.Backlog
	}
	return shown
}
