package codec_test

import (
	"testing"

	"github.com/sluice-engine/sluice/internal/codec"
	"github.com/sluice-engine/sluice/internal/codec/typeinfo"
)

type frozen struct {
	typeinfo.Frozen
	data []byte
}

func (f frozen) MarshalBinary() ([]byte, error) { return f.data, nil }

func (f *frozen) UnmarshalBinary(data []byte) error {
	*f = frozen{typeinfo.Frozen{Bytes: len(data)}, data}
	return nil
}

func TestAFrozenMarshalerIsSharedAndSaysItsWeight(t *testing.T) {
	c, err := codec.For[[1]frozen]()
	if err != nil {
		t.Fatal(err)
	}
	if size := c.Size([][1]frozen{{{typeinfo.Frozen{Bytes: 1000}, []byte("a")}}}); c.Mutable() || size != 32+1000 {
		t.Errorf("it is mutable: %t; it weighs %d", c.Mutable(), size)
	}
}
