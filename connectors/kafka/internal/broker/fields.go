package broker

import (
	"encoding/binary"
	"errors"
	"iter"
)

// api is a request at the one version that is used. These are the requests that
// kafka-go lacks, or has without what exactly-once needs.
type api struct {
	key, version int16
	// flexible versions have varint lengths and tagged fields.
	flexible bool
}

var (
	produceAPI              = api{0, 8, false}
	topicIDsAPI             = api{3, 10, true}
	describeTransactionsAPI = api{65, 0, true}
	listTransactionsAPI     = api{66, 0, true}
	// From version 11 on a former leader goes on answering, however far it falls behind.
	fetchAPI = api{1, 10, false}
)

// request is one being encoded.
type request struct {
	api
	encoded []byte
}

func (a api) start() *request {
	r := &request{}
	r.int32(0).int16(a.key).int16(a.version).int32(0).string(clientID).api = a
	return r.tags()
}

func (r *request) raw(data ...byte) *request {
	r.encoded = append(r.encoded, data...)
	return r
}

func (r *request) int16(n int16) *request { return r.raw(byte(n>>8), byte(n)) }
func (r *request) int32(n int32) *request { return r.int16(int16(n >> 16)).int16(int16(n)) }
func (r *request) int64(n int64) *request { return r.int32(int32(n >> 32)).int32(int32(n)) }

// length is that of an array or of bytes.
func (r *request) length(n int) *request {
	if r.flexible {
		return r.raw(binary.AppendUvarint(nil, uint64(n+1))...)
	}
	return r.int32(int32(n))
}

func (r *request) string(text string) *request {
	if r.flexible {
		return r.length(len(text)).raw([]byte(text)...)
	}
	return r.int16(int16(len(text))).raw([]byte(text)...)
}

// tags ends a structure.
func (r *request) tags() *request {
	if r.flexible {
		r.raw(0)
	}
	return r
}

var errMalformed = errors.New("its answer is malformed")

// response is one being decoded. Once err is set, all that it gives is zero.
type response struct {
	flexible bool
	rest     []byte
	err      error
}

func (r *response) take(size int) (field []byte) {
	if size > len(r.rest) || r.err != nil {
		r.err = errMalformed
	} else if size > 0 {
		field, r.rest = r.rest[:size:size], r.rest[size:]
	}
	return field
}

func (r *response) number(size int) (n int64) {
	for _, b := range r.take(size) {
		n = n<<8 | int64(b)
	}
	return n
}

func (r *response) int16() int16 { return int16(r.number(2)) }
func (r *response) int32() int32 { return int32(r.number(4)) }
func (r *response) int64() int64 { return r.number(8) }

func (r *response) varint() int {
	n, size := binary.Uvarint(r.rest)
	if r.take(size); size <= 0 || n > maxResponse {
		r.err = errMalformed
		return 0
	}
	return int(n)
}

// length is -1 for null.
func (r *response) length() int {
	if r.flexible {
		return r.varint() - 1
	}
	return int(r.int32())
}

func (r *response) string() string {
	if r.flexible {
		return string(r.take(r.length()))
	}
	return string(r.take(int(r.int16())))
}

func (r *response) tags() {
	if !r.flexible {
		return
	}
	for count := r.varint(); count > 0 && r.err == nil; count-- {
		r.varint()
		r.take(r.varint())
	}
}

// array goes through an array of structures, whose fields the caller reads.
func (r *response) array() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, count := 0, r.length(); i < count && r.err == nil && yield(i); i++ {
			r.tags()
		}
	}
}

func (r *response) skipInt32s() { r.take(4 * r.length()) }
