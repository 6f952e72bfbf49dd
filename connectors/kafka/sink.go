package kafka

import (
	"cmp"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/sluice-engine/sluice/connectors/kafka/internal/broker"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/build"
)

// sweepEvery is how often a restarted job looks for transactions that a worker that was cut off has opened.
const sweepEvery = 10 * time.Second

// Write sends a flow to a topic, which must exist. Consumers with
// isolation.level=read_committed see each record exactly once: as checkpoints
// complete, or when a batch job has succeeded. With guarantee=at-least-once they see
// records at once, and some again after a failure.
//
// Write takes the options of any operator.
func Write[E dataflow.Extent, T any](flow dataflow.Flow[E, T], uri string, encoder Encoder[T], options ...dataflow.Option) {
	env := flow.Env()
	a, err := parseAddress(uri, (*address).sinkKeys)
	a.findSecret(env)
	interval := (*build.Env)(env).Defaults().CheckpointInterval
	switch options = named("Write Kafka", options); {
	case err != nil || encoder.invalid != nil:
		env.Fail(cmp.Or(err, encoder.invalid))
	case encoder.open == nil:
		env.Fail(errors.New("an Encoder must come from kafka.Encode, AsValues or AsRecords"))
	case len(a.topics) > 1:
		env.Fail(dataflow.Usagef("records are written to one topic, not to %d", len(a.topics)))
	case a.atLeastOnce:
		dataflow.Write(flow, &plainSink[T]{address: a, encoder: encoder}, options...)
	default:
		sinks := build.Shared[sinkCount]((*build.Env)(env))
		*sinks++
		dataflow.WriteCommitted(flow, &sink[T]{address: a, encoder: encoder, number: int(*sinks), interval: interval}, options...)
	}
}

type sinkCount int

type plainSink[T any] struct {
	*address
	encoder Encoder[T]
	// refused is why the first contact failed. A restart would otherwise take a wrong address for an outage.
	refused atomic.Pointer[error]
}

// Open makes the job's first contact, since a plain sink has no part in the coordinator.
func (s *plainSink[T]) Open(subtask *dataflow.Subtask) (dataflow.Writer[T], error) {
	if run := subtask.Run(); run.Epoch <= 1 && subtask.Attempt() == 0 {
		client, err := s.connect(subtask.Context(), subtask.Logger(), firstPatience)
		if err == nil {
			err = s.checkTopic(client, run)
			client.Close()
		}
		if err != nil && subtask.Context().Err() == nil {
			s.refused.Store(&err)
		}
	}
	if err := s.refused.Load(); err != nil {
		return nil, dataflow.Permanent(*err)
	}
	return newWriter(subtask, s.address, s.encoder, nil)
}

// checkTopic also tries the leaders in a job's first run, since brokers may give addresses that only they can reach.
func (a *address) checkTopic(client *broker.Client, run dataflow.RunID) error {
	topics, err := client.Topics(a.topics)
	if err != nil || run.Epoch > 1 {
		return err
	}
	return client.Reach(topics[0])
}

// transaction is one that waits for its commit. Checkpoints store it.
type transaction struct {
	ID       string
	Producer int64
	Epoch    int16
	Topic    string
	Records  int64
}

type sink[T any] struct {
	*address
	encoder  Encoder[T]
	number   int
	interval time.Duration
	// begun is the run whose Begin has succeeded.
	begun   dataflow.RunID
	sweptAt time.Time
}

func (s *sink[T]) Open(subtask *dataflow.Subtask) (dataflow.PreparingWriter[T, transaction], error) {
	return newWriter(subtask, s.address, s.encoder, &idPool{prefix: taskPrefix(subtask.Run(), s.number, subtask.Index(), subtask.Attempt())})
}

func (s *sink[T]) Begin(c *dataflow.Coordinator) error {
	if c.Streaming() && s.transactionTimeout <= s.interval {
		return dataflow.Usagef("the transaction-timeout of %v must be above the --checkpoint-interval of %v, or Kafka would abort output before its commit", s.transactionTimeout, s.interval)
	}
	return s.with(c, s.patienceAtStart(c.Run()), func(client *broker.Client) error {
		if err := s.checkTopic(client, c.Run()); err != nil {
			return err
		}
		client.Patience = s.patience
		if err := s.checkTimeout(client, c.Run()); err != nil {
			return err
		}
		s.begun, s.sweptAt = c.Run(), time.Now()
		return abortOpen(client, c.Run(), func(epoch int64, _ int) bool { return epoch < c.Run().Epoch })
	})
}

// checkTimeout tries the id that the first writer will have.
func (s *sink[T]) checkTimeout(client *broker.Client, run dataflow.RunID) error {
	_, err := client.NewProducer(taskPrefix(run, s.number, 0, 0)+"0", s.transactionTimeout)
	if !errors.Is(err, broker.InvalidTransactionTimeout) {
		return err
	}
	limit := "which they do not tell this user"
	if most := client.MaxTransactionTimeout(); most > 0 {
		limit = most.String()
	}
	return dataflow.Usagef("the transaction-timeout of %v is above the brokers' transaction.max.timeout.ms, %s", s.transactionTimeout, limit)
}

// abortOpen aborts some of the job's transactions, each of which would hold up every read-committed consumer.
func abortOpen(client *broker.Client, run dataflow.RunID, unwanted func(epoch int64, sink int) bool) error {
	ids, err := client.OpenTransactions(jobPrefix(run))
	for i := 0; i < len(ids) && err == nil; i++ {
		if epoch, sink, ok := ownerOf(run, ids[i]); ok && unwanted(epoch, sink) {
			_, err = client.NewProducer(ids[i], time.Second)
		}
	}
	return err
}

func (s *sink[T]) Commit(c *dataflow.Coordinator, commit dataflow.Commit[transaction]) error {
	run := c.Run()
	// In recovery another sink's transactions may still wait for their commit.
	sweeps := commit.Last || s.begun == run && (commit.Closed || run.Epoch > 1 && time.Since(s.sweptAt) > sweepEvery)
	return s.with(c, s.patience, func(client *broker.Client) error {
		if commit.First && commit.Last {
			if err := s.checkWhole(client, commit.Prepared); err != nil {
				return err
			}
		}
		if err := s.commitAll(client, commit); err != nil || !sweeps {
			return err
		}
		s.sweptAt, client.Patience = time.Now(), briefPatience
		if err := abortOpen(client, run, func(epoch int64, sink int) bool {
			return sink == s.number && (epoch < run.Epoch || epoch == run.Epoch && commit.Last)
		}); err != nil {
			c.Logger().Warn("transactions that failed tasks may have left open were not looked for", "cause", err)
		}
		return nil
	})
}

// checkWhole keeps a job that has one commit, as a batch job does, from making only a part of it.
func (s *sink[T]) checkWhole(client *broker.Client, prepared []transaction) (aborted error) {
	for _, t := range prepared {
		if state, err := client.StateOf(t.ID); state == broker.Committed || errors.Is(err, broker.TransactionalIDNotFound) {
			return nil // an earlier run began this commit, or may have
		} else if err != nil {
			return err
		} else if state != broker.Open {
			aborted = fmt.Errorf("no output for %s was committed, since the brokers have aborted a part (%s), as they do after the transaction-timeout of %v; "+
				"raise that, or write with guarantee=at-least-once, and run the job afresh", t.Topic, t.ID, s.transactionTimeout)
		}
	}
	return dataflow.Permanent(aborted)
}

// commitAll commits all that it can before it reports a loss.
func (s *sink[T]) commitAll(client *broker.Client, commit dataflow.Commit[transaction]) error {
	var lost transaction
	var cause error
	for _, t := range commit.Prepared {
		if err := client.End(broker.Producer{TransactionalID: t.ID, ID: t.Producer, Epoch: t.Epoch}, true); isAborted(err) {
			t.Records += lost.Records
			lost, cause = t, err
		} else if err != nil {
			return fmt.Errorf("committing %s: %w", t.ID, err)
		}
	}
	if errors.Is(cause, broker.InvalidProducerIDMapping) {
		return dataflow.Permanent(fmt.Errorf("output may be lost: the brokers no longer know whether %s for %s were committed, as after transactional.id.expiration.ms (%s: %w); "+
			"look in the topic, and then start from an earlier savepoint or go on by giving the sink's id to --drop-state", english.Plural(int(lost.Records), "record", ""), lost.Topic, lost.ID, cause))
	} else if cause != nil {
		return dataflow.Permanent(fmt.Errorf("output is lost: %s for %s were not committed within the transaction-timeout, and have been aborted (%s: %w); "+
			"start from an earlier savepoint, or go on without them by giving the sink's id to --drop-state", english.Plural(int(lost.Records), "record", ""), lost.Topic, lost.ID, cause))
	}
	// Whatever runs after this job is to see all of its output.
	for i := 0; commit.Closed && i < len(commit.Prepared); i++ {
		if _, err := client.IsCommitted(commit.Prepared[i].ID); err != nil {
			return err
		}
	}
	return nil
}

func (s *sink[T]) Abort(c *dataflow.Coordinator) error {
	return s.with(c, briefPatience, func(client *broker.Client) error {
		return abortOpen(client, c.Run(), func(epoch int64, sink int) bool { return sink == s.number && epoch == c.Run().Epoch })
	})
}
