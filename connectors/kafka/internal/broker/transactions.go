package broker

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/segmentio/kafka-go/protocol/addpartitionstotxn"
	"github.com/segmentio/kafka-go/protocol/describeconfigs"
	"github.com/segmentio/kafka-go/protocol/endtxn"
	"github.com/segmentio/kafka-go/protocol/initproducerid"
)

// Producer is who writes, in the brokers' eyes. TransactionalID is "" for one that is only idempotent.
type Producer struct {
	TransactionalID string
	ID              int64
	Epoch           int16
}

// NewProducer aborts what is open under a transactional id, and fences whoever had it.
func (c *Client) NewProducer(transactionalID string, timeout time.Duration) (p Producer, err error) {
	question := &initproducerid.Request{TransactionalID: transactionalID, TransactionTimeoutMs: int32(timeout.Milliseconds()), ProducerID: -1, ProducerEpoch: -1}
	ask := func(asked *conn) error {
		answer, err := call[*initproducerid.Response](asked, question)
		if err != nil {
			return err
		}
		p = Producer{transactionalID, answer.ProducerID, answer.ProducerEpoch}
		return errorOf(answer.ErrorCode)
	}
	if transactionalID == "" {
		err = c.withAnyBroker(ask)
	} else {
		err = c.withCoordinator(ofTransaction, transactionalID, ask)
	}
	return p, err
}

func (c *Client) withAnyBroker(ask func(*conn) error) error {
	return c.retry(func() error {
		asked, err := c.anyBroker()
		if err != nil {
			return err
		}
		return ask(asked)
	})
}

// AddPartitions makes them part of a producer's transaction, which the first call opens.
func (c *Client) AddPartitions(p Producer, topic string, numbers []int32) error {
	question := &addpartitionstotxn.Request{
		TransactionalID: p.TransactionalID, ProducerID: p.ID, ProducerEpoch: p.Epoch, Topics: []addpartitionstotxn.RequestTopic{{Name: topic, Partitions: numbers}},
	}
	return c.withCoordinator(ofTransaction, p.TransactionalID, func(coordinator *conn) error {
		answer, err := call[*addpartitionstotxn.Response](coordinator, question)
		for i := 0; err == nil && i < len(answer.Results); i++ {
			for _, result := range answer.Results[i].Results {
				err = cmp.Or(err, errorOf(result.ErrorCode))
			}
		}
		return err
	})
}

// End commits or aborts a producer's transaction. Any process may do that, and again.
func (c *Client) End(p Producer, commit bool) error {
	return c.withCoordinator(ofTransaction, p.TransactionalID, func(coordinator *conn) error {
		answer, err := call[*endtxn.Response](coordinator, &endtxn.Request{TransactionalID: p.TransactionalID, ProducerID: p.ID, ProducerEpoch: p.Epoch, Committed: commit})
		if err != nil {
			return err
		}
		return errorOf(answer.ErrorCode)
	})
}

// The states of a transaction that callers tell apart.
const (
	Open      = "Ongoing"
	Committed = "CompleteCommit"
)

// IsCommitted reports whether consumers can see the latest transaction of an id.
func (c *Client) IsCommitted(transactionalID string) (bool, error) {
	state, err := c.StateOf(transactionalID)
	return state == Committed, err
}

// StateOf is that of the latest transaction of an id. It waits for a commit that is under way.
func (c *Client) StateOf(transactionalID string) (state string, err error) {
	err = c.withCoordinator(ofTransaction, transactionalID, func(coordinator *conn) error {
		return coordinator.ask(describeTransactionsAPI.start().length(1).string(transactionalID).tags(), func(r *response) error {
			_, _ = r.int32(), r.length()
			code, _ := r.int16(), r.string()
			if state = r.string(); state == "PrepareCommit" {
				return ConcurrentTransactions
			}
			return errorOf(code)
		})
	})
	return state, err
}

// OpenTransactions lists the ids with some prefix that have one.
func (c *Client) OpenTransactions(prefix string) (ids []string, err error) {
	err = c.retry(func() error {
		ids = nil
		if _, err := c.describe([]string{}); err != nil {
			return err
		}
		for _, address := range c.known {
			asked, err := c.at(address)
			if err != nil {
				return err
			}
			if err := asked.ask(listTransactionsAPI.start().length(1).string(Open).length(0).tags(), func(r *response) error {
				_, code, _ := r.int32(), r.int16(), r.length()
				for range r.array() {
					if id, _, _ := r.string(), r.int64(), r.string(); strings.HasPrefix(id, prefix) {
						ids = append(ids, id)
					}
				}
				return errorOf(code)
			}); err != nil {
				return err
			}
		}
		return nil
	})
	return ids, err
}

// MaxTransactionTimeout is a broker's setting, or 0 if it does not tell.
func (c *Client) MaxTransactionTimeout() time.Duration {
	const brokerResource = 4
	_, _ = c.describe([]string{}) // or no broker is known
	for node, address := range c.known {
		asked, err := c.at(address)
		if err != nil {
			continue
		}
		setting := describeconfigs.RequestResource{ResourceType: brokerResource, ResourceName: strconv.Itoa(int(node)), ConfigNames: []string{"transaction.max.timeout.ms"}}
		answer, err := call[*describeconfigs.Response](asked, &describeconfigs.Request{Resources: []describeconfigs.RequestResource{setting}})
		if err == nil && len(answer.Resources) > 0 && len(answer.Resources[0].ConfigEntries) > 0 {
			limit, _ := time.ParseDuration(answer.Resources[0].ConfigEntries[0].ConfigValue + "ms")
			return limit
		}
	}
	return 0
}
