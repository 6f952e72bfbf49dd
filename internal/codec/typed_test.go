package codec

// These give the tests typed forms of what the engine calls on an Untyped.

func (c *Codec[T]) Schema() Schema { return (*Untyped)(c).Schema() }

func (c *Codec[T]) DecoderFrom(stored Schema) (func(src []byte, v *T) (rest []byte, err error), error) {
	d, err := (*Untyped)(c).DecoderFrom(stored)
	if err != nil {
		return nil, err
	}
	return func(src []byte, v *T) ([]byte, error) { return decodeValue(d, src, v) }, nil
}
