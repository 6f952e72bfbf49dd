package ipc

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/sluice-engine/sluice/internal/hadoop/wire"
)

// longestFrame is the default of Hadoop's own client, ipc.maximum.response.length.
const longestFrame = 128 << 20

func appendFrame(to []byte, messages ...[]byte) []byte {
	start := len(to)
	to = append(to, 0, 0, 0, 0)
	for _, message := range messages {
		to = protowire.AppendBytes(to, message)
	}
	binary.BigEndian.PutUint32(to[start:], uint32(len(to)-start-4))
	return to
}

func requestHeader(id int32, clientID []byte) []byte {
	const protocolBuffer, finalPacket = 2, 0
	return wire.Builder{}.Int(1, protocolBuffer).Int(2, finalPacket).Signed(3, id).Bytes(4, clientID)
}

// errClosed stands for io.EOF, which a caller would take for its own.
var errClosed = errors.New("the server closed the connection")

func readFrame(r io.Reader) ([]byte, error) {
	head, err := readExactly(r, 4)
	if err != nil {
		return nil, err
	}
	length := binary.BigEndian.Uint32(head)
	if length > longestFrame {
		return nil, fmt.Errorf("the reply begins with %q, and is not Hadoop RPC or is over %d MiB long", head, longestFrame>>20)
	}
	return readExactly(r, int(length))
}

// readExactly takes memory as the bytes come, and not on the word of a length.
func readExactly(r io.Reader, length int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(length)))
	if err == nil && len(data) < length {
		err = errClosed
	}
	return data, err
}

func readReply(r io.Reader, id int32) ([]byte, error) {
	frame, err := readFrame(r)
	if err != nil {
		return nil, err
	}
	data, headerLength := protowire.ConsumeBytes(frame)
	header := wire.Read(data)
	answers, status := int32(header.Int(1)), header.IntOr(2, -1)
	switch {
	case headerLength < 0 || status < 0 || header.Err() != nil:
		return nil, wire.ErrMalformed
	case status != 0: // under any id, since it may concern the whole connection
		return nil, thrown(header)
	case answers != id:
		return nil, fmt.Errorf("the reply is to call %d instead of %d", answers, id)
	}
	body, bodyLength := protowire.ConsumeBytes(frame[headerLength:])
	if bodyLength < 0 {
		return nil, wire.ErrMalformed
	}
	return body, nil
}
