package broker

import "fmt"

// Code is an error code of Kafka's protocol.
type Code int16

// The codes that callers tell apart.
const (
	OffsetOutOfRange          Code = 1
	UnknownTopicOrPartition   Code = 3
	LeaderNotAvailable        Code = 5
	MessageTooLarge           Code = 10
	DuplicateSequence         Code = 46
	InvalidProducerEpoch      Code = 47
	InvalidTransactionState   Code = 48
	InvalidProducerIDMapping  Code = 49
	InvalidTransactionTimeout Code = 50
	ConcurrentTransactions    Code = 51
	ProducerFenced            Code = 90
	TransactionalIDNotFound   Code = 105
)

var meanings = map[Code]struct {
	name    string
	passing bool
}{
	-1: {"UNKNOWN_SERVER_ERROR", false}, 1: {"OFFSET_OUT_OF_RANGE", false}, 2: {"CORRUPT_MESSAGE", false}, 3: {"UNKNOWN_TOPIC_OR_PARTITION", true},
	5: {"LEADER_NOT_AVAILABLE", true}, 6: {"NOT_LEADER_OR_FOLLOWER", true}, 7: {"REQUEST_TIMED_OUT", true}, 8: {"BROKER_NOT_AVAILABLE", true},
	9: {"REPLICA_NOT_AVAILABLE", true}, 10: {"MESSAGE_TOO_LARGE", false}, 13: {"NETWORK_EXCEPTION", true}, 14: {"COORDINATOR_LOAD_IN_PROGRESS", true},
	15: {"COORDINATOR_NOT_AVAILABLE", true}, 16: {"NOT_COORDINATOR", true}, 17: {"INVALID_TOPIC_EXCEPTION", false}, 18: {"RECORD_LIST_TOO_LARGE", false},
	19: {"NOT_ENOUGH_REPLICAS", true}, 20: {"NOT_ENOUGH_REPLICAS_AFTER_APPEND", true}, 25: {"UNKNOWN_MEMBER_ID: the group has live consumers", false},
	29: {"TOPIC_AUTHORIZATION_FAILED", false}, 30: {"GROUP_AUTHORIZATION_FAILED", false}, 31: {"CLUSTER_AUTHORIZATION_FAILED", false},
	32: {"INVALID_TIMESTAMP", false}, 33: {"UNSUPPORTED_SASL_MECHANISM", false}, 34: {"ILLEGAL_SASL_STATE", false}, 35: {"UNSUPPORTED_VERSION", false},
	45: {"OUT_OF_ORDER_SEQUENCE_NUMBER", false}, 46: {"DUPLICATE_SEQUENCE_NUMBER", false}, 47: {"INVALID_PRODUCER_EPOCH", false},
	48: {"INVALID_TXN_STATE", false}, 49: {"INVALID_PRODUCER_ID_MAPPING", false}, 50: {"INVALID_TRANSACTION_TIMEOUT", false},
	51: {"CONCURRENT_TRANSACTIONS", true}, 53: {"TRANSACTIONAL_ID_AUTHORIZATION_FAILED", false}, 55: {"OPERATION_NOT_ATTEMPTED", true},
	56: {"KAFKA_STORAGE_ERROR", true}, 58: {"SASL_AUTHENTICATION_FAILED", false}, 59: {"UNKNOWN_PRODUCER_ID", false}, 72: {"LISTENER_NOT_FOUND", true},
	74: {"FENCED_LEADER_EPOCH", true}, 75: {"UNKNOWN_LEADER_EPOCH", true}, 76: {"UNSUPPORTED_COMPRESSION_TYPE", false}, 78: {"OFFSET_NOT_AVAILABLE", true},
	87: {"INVALID_RECORD", false}, 88: {"UNSTABLE_OFFSET_COMMIT", true}, 90: {"PRODUCER_FENCED", false}, 100: {"UNKNOWN_TOPIC_ID", true},
	103: {"INCONSISTENT_TOPIC_ID", true}, 105: {"TRANSACTIONAL_ID_NOT_FOUND", false},
}

func (c Code) Error() string {
	if meaning, known := meanings[c]; known {
		return "Kafka answered " + meaning.name
	}
	return fmt.Sprintf("Kafka answered with error %d", int(c))
}

func errorOf(code int16) error {
	if code == 0 {
		return nil
	}
	return Code(code)
}

// explained adds a broker's own words, if it has any.
func explained(code int16, words string) error {
	if code == 0 || words == "" {
		return errorOf(code)
	}
	return fmt.Errorf("%w: %s", Code(code), words)
}
