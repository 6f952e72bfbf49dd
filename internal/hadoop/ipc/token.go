package ipc

import (
	"bytes"
	"errors"
	"fmt"
	"os"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/sluice-engine/sluice/internal/hadoop/wire"
)

// Token is a credential that a Hadoop server has issued.
type Token struct {
	Identifier, Password []byte
	Kind                 string
}

// DecodeToken reads a TokenProto.
func DecodeToken(m wire.Message) Token {
	return Token{Identifier: bytes.Clone(m.Bytes(1)), Password: bytes.Clone(m.Bytes(2)), Kind: m.Text(3)}
}

// ReadToken finds the token of some kind in a credentials file.
func ReadToken(path, kind string) (Token, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return Token{}, fmt.Errorf("reading Hadoop's tokens: %w", err)
	}
	tokens, err := parseCredentials(data)
	if err != nil {
		return Token{}, fmt.Errorf("reading Hadoop's tokens from %s: %w", path, err)
	}
	for _, token := range tokens {
		if token.Kind == kind {
			return token, nil
		}
	}
	return Token{}, fmt.Errorf("%s has no token of the kind %s", path, kind)
}

var errDamaged = errors.New("the file is cut short or damaged")

func parseCredentials(data []byte) ([]Token, error) {
	const writable, protobuf = 0, 1
	rest, ok := bytes.CutPrefix(data, []byte("HDTS"))
	switch {
	case !ok || len(rest) == 0:
		return nil, errors.New("it is not a credentials file")
	case rest[0] == writable:
		return parseWritable(rest[1:])
	case rest[0] == protobuf:
		return parseProtobuf(rest[1:])
	}
	return nil, fmt.Errorf("its format, %d, is unknown", rest[0])
}

func parseProtobuf(data []byte) (tokens []Token, err error) {
	data, length := protowire.ConsumeBytes(data)
	credentials := wire.Read(data)
	for entry := range credentials.Children(1) {
		tokens = append(tokens, DecodeToken(entry.Required(2)))
	}
	if length < 0 || credentials.Err() != nil {
		return nil, errDamaged
	}
	return tokens, nil
}

// parseWritable ignores the secret keys that follow the tokens.
func parseWritable(data []byte) (tokens []Token, err error) {
	count, data, ok := cutVInt(data)
	if !ok || count < 0 {
		return nil, errDamaged
	}
	for range count {
		var fields [5][]byte // alias, identifier, password, kind, service
		for i := range fields {
			length, rest, ok := cutVInt(data)
			if !ok || length < 0 || length > int64(len(rest)) {
				return nil, errDamaged
			}
			fields[i], data = rest[:length], rest[length:]
		}
		tokens = append(tokens, Token{Identifier: fields[1], Password: fields[2], Kind: string(fields[3])})
	}
	return tokens, nil
}

// cutVInt reads an integer of Hadoop's WritableUtils, which is not a protobuf varint: the
// first byte is the value, or else gives the sign and the count of big-endian bytes.
func cutVInt(data []byte) (value int64, rest []byte, ok bool) {
	if len(data) == 0 {
		return 0, nil, false
	}
	first, rest := int(int8(data[0])), data[1:]
	if first >= -112 {
		return int64(first), rest, true
	}
	length, complement := -112-first, int64(0)
	if first < -120 {
		length, complement = -120-first, -1
	}
	if length > len(rest) {
		return 0, nil, false
	}
	for _, b := range rest[:length] {
		value = value<<8 | int64(b)
	}
	return value ^ complement, rest[length:], true
}
