package metrics

import (
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/diagnosis"
)

// Job adds a job's metrics. Its name is not in the label job, which is Prometheus's own.
func (s Scrape) Job(job *api.Job) {
	s = s.With("job_id", job.ID).With("job_name", job.Name)
	for _, state := range api.States {
		s.With("status", string(state)).Flag("job_status", "1 for the state that the job is in.", job.Status == state)
	}
	for _, kind := range diagnosis.Kinds {
		s.With("kind", kind).Flag("job_diagnosis", "1 for each kind of finding that the job has.", slices.ContainsFunc(job.Diagnosis, func(f api.Finding) bool { return f.Kind == kind }))
	}
	s.Gauge("job_start_time_seconds", "When the job was submitted.", unix(job.Submitted))
	s.Gauge("job_slots", "Slots that the job holds.", float64(job.Slots))
	s.Counter("job_records_read_total", "Records that the job's sources have given.", float64(job.Read))
	s.Counter("job_records_written_total", "Records that the job's sinks have taken.", float64(job.Written))
	s.Counter("job_restarts_total", "Times that the whole job has started again after a failure.", float64(job.Restarts))
	s.Counter("job_task_retries_total", "Batch tasks that were run again.", float64(job.Retries))
	s.Counter("job_spilled_bytes_total", "Bytes that have gone to disk for lack of memory.", float64(job.Spilled))
	if job.Share >= 0 {
		s.Gauge("job_input_read_ratio", "Share of the input that has been read.", job.Share)
	}
	if !job.Watermark.IsZero() {
		s.Gauge("job_watermark_timestamp_seconds", "Event time of the split that is furthest behind.", unix(job.Watermark))
	}
	s.checkpoints(job)
	for _, w := range job.Workers {
		worker := s.With("taskmanager", w.TaskManager)
		worker.Gauge("worker_memory_used_bytes", "Memory that the job's worker uses.", float64(w.MemoryUsed))
		worker.Gauge("worker_memory_limit_bytes", "Memory that the job's worker may use.", float64(w.MemoryLimit))
	}
	for id, c := range job.Chains {
		chain, head := s.With("chain_id", strconv.Itoa(id)).With("chain", c.Name), job.Operators[c.Operators[0]]
		chain.Gauge("chain_running_subtasks", "Subtasks of the chain that run.", float64(c.Running))
		for state, spent := range map[string]api.Millis{"busy": head.Busy, "idle": head.Idle, "back_pressured": head.BackPressured} {
			chain.With("state", state).Counter("chain_time_seconds_total", "Time that the chain's subtasks have spent in each state.", seconds(spent))
		}
	}
	for id := range job.Operators {
		s.With("operator_id", strconv.Itoa(id)).With("operator", job.Operators[id].Name).operator(&job.Operators[id])
	}
}

func (s Scrape) checkpoints(job *api.Job) {
	for result, count := range map[string]int{"completed": job.Checkpoints, "failed": job.FailedCheckpoints} {
		s.With("result", result).Counter("job_checkpoints_total", "Checkpoints that have ended.", float64(count))
	}
	for _, c := range slices.Backward(job.CheckpointHistory) {
		if c.Status == api.Finished {
			s.Gauge("job_last_checkpoint_timestamp_seconds", "When the latest completed checkpoint ended.", unix(c.Started)+seconds(c.Duration))
			s.Gauge("job_last_checkpoint_duration_seconds", "How long the latest completed checkpoint took.", seconds(c.Duration))
			s.Gauge("job_last_checkpoint_size_bytes", "Size of the latest completed checkpoint.", float64(c.Size))
			return
		}
	}
}

// operator puts a user's name in a label, where any text is valid and none can clash with the engine's.
func (s Scrape) operator(o *api.Operator) {
	s.Counter("operator_records_out_total", "Records that the operator has given.", float64(o.RecordsOut))
	s.Counter("operator_busy_seconds_total", "Time spent in the operator itself.", seconds(o.Own))
	for subtask, records := range o.BySubtask {
		if !o.Source {
			s.With("subtask", strconv.Itoa(subtask)).Counter("operator_records_in_total", "Records that the subtask of the operator has taken.", float64(records))
		}
	}
	if o.Backlog != nil {
		s.Gauge("source_lag_records", "Records that the source has yet to read.", float64(*o.Backlog))
	}
	// Of names that become equal the first is kept, which must be the same in every scrape.
	for _, name := range slices.Sorted(maps.Keys(o.Counters)) {
		s.With("name", name).Counter("user_events_total", "A counter of the job's own.", float64(o.Counters[name]))
	}
	for _, gauge := range o.Gauges {
		s.With("name", gauge.Name).With("subtask", strconv.Itoa(gauge.Subtask)).Gauge("user_value", "A gauge of the job's own.", gauge.Value)
	}
	for _, name := range slices.Sorted(maps.Keys(o.Histograms)) {
		s.With("name", name).histogram("user_observations", "A histogram of the job's own.", o.Histograms[name])
	}
}

func (s Scrape) histogram(name, help string, values control.Histogram) {
	upTo, count := map[float64]uint64{}, uint64(0)
	for bucket, observed := range values.Counts {
		if count += uint64(observed); bucket < len(values.Bounds) {
			upTo[values.Bounds[bucket]] = count
		}
	}
	s.to <- prometheus.MustNewConstHistogram(s.describe(name, help), count, values.Sum, upTo, s.values...)
}

func unix(t time.Time) float64 { return float64(t.UnixMilli()) / 1000 }

func seconds(m api.Millis) float64 { return time.Duration(m).Seconds() }
