package row

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/sluice-engine/sluice/connectors/internal/jsontext"
	"github.com/sluice-engine/sluice/internal/cell"
)

const (
	// maxParsed keeps text such as [0,0,0...] from taking twenty times its size without bound.
	maxParsed = 1 << 20
	slabSize  = 128
	// maxKnown is how many bytes of columns a parser remembers.
	maxKnown = 256 << 10
)

// ParseJSON reads one value, whose strings may be cut from text. Objects keep their
// keys in order, repeated ones too. A number is an integer if it is spelled as one
// and fits, a float if that is written back as the same number, and else a decimal.
// The text may hold 1,048,576 values, nested 10,000 deep.
func ParseJSON(text string) (Value, error) {
	p := parsers.Get().(*parser)
	p.Cursor, p.parsed = jsontext.Cursor{Text: text}, 0
	v := p.value()
	if p.End(); p.Err != nil {
		return Value{}, p.Err
	}
	if p.Text = ""; p.parsed <= slabSize*slabSize { // or its stacks have grown large
		parsers.Put(p)
	}
	return v, nil
}

var parsers = sync.Pool{New: func() any { return &parser{known: map[string]Columns{}} }}

type parser struct {
	jsontext.Cursor
	parsed int
	// The members so far of the arrays and objects that are open.
	names  []string
	values []Value

	slab      []Value
	known     map[string]Columns // by their packed form
	knownSize int
	packed    []byte
}

func (p *parser) value() Value {
	if p.parsed++; p.parsed > maxParsed {
		p.Fail("there are more values than the limit of %d", maxParsed)
	}
	switch p.Peek() {
	case '{':
		return p.object()
	case '[':
		first := len(p.values)
		for more := p.Enter(']'); more; more = p.More(']') {
			item := p.value()
			p.values = append(p.values, item)
		}
		return List(p.take(first)...)
	case '"':
		return Text(p.Quoted())
	case 't':
		p.Word("true")
		return Bool(true)
	case 'f':
		p.Word("false")
		return Bool(false)
	case 'n':
		p.Word("null")
		return Value{}
	}
	return numberOf(p.Number())
}

func (p *parser) object() Value {
	firstName, first := len(p.names), len(p.values)
	for more := p.Enter('}'); more; more = p.More('}') {
		p.names = append(p.names, p.Key())
		member := p.value()
		p.values = append(p.values, member)
	}
	p.packed, p.names = pack(p.packed[:0], p.names[firstName:]), p.names[:firstName]
	columns, ok := p.known[string(p.packed)]
	if !ok {
		if p.knownSize += len(p.packed); p.knownSize > maxKnown {
			clear(p.known)
			p.knownSize = len(p.packed)
		}
		columns = Columns{string(p.packed)}
		p.known[columns.packed] = columns
	}
	return Nested(Row{columns, p.take(first)})
}

// take moves the values from first on off the stack.
func (p *parser) take(first int) []Value {
	members := p.values[first:]
	p.values = p.values[:first]
	if len(members) == 0 {
		return nil
	} else if len(members) > slabSize/4 {
		return slices.Clip(slices.Clone(members))
	}
	if len(members) > len(p.slab) {
		p.slab = make([]Value, slabSize)
	}
	n := copy(p.slab, members)
	members, p.slab = p.slab[:n:n], p.slab[n:]
	return members
}

func numberOf(number string, whole bool) Value {
	// No two numbers of up to 15 digits are the same float64.
	const short = 15
	switch {
	case number == "-0":
		return Float(math.Copysign(0, -1))
	case whole:
		if n, err := strconv.ParseInt(number, 10, 64); err == nil {
			return Int(n)
		}
	case len(number) <= short && !strings.ContainsAny(number, "eE"):
		if f, n := cell.FloatPrefix(number); n == len(number) {
			return Float(f)
		}
		fallthrough
	default:
		var spelled, shortest [32]byte
		f, err := strconv.ParseFloat(number, 64)
		if err == nil && slices.Equal(digitsOf(append(spelled[:0], number...)), digitsOf(strconv.AppendFloat(shortest[:0], f, 'e', -1, 64))) {
			return Float(f)
		}
	}
	return Value{kind: KindDecimal, text: number}
}

// digitsOf overwrites a number with its significant digits.
func digitsOf(number []byte) []byte {
	digits, significant := number[:0], 0
	for _, c := range number {
		switch {
		case c == 'e' || c == 'E':
			return digits[:significant]
		case c > '0':
			digits = append(digits, c)
			significant = len(digits)
		case c == '0' && significant > 0:
			digits = append(digits, c)
		}
	}
	return digits[:significant]
}
