package row

// Kind is what a Value holds.
type Kind uint8

// The kinds. Checkpoints hold their numbers.
const (
	KindNull Kind = iota
	KindBool
	KindInt
	KindFloat
	KindDecimal
	KindText
	KindBytes
	KindTime
	KindList
	KindNested
)

var kindNames = [...]string{"null", "bool", "integer", "float", "decimal", "text", "bytes", "time", "list", "nested row"}

func (k Kind) String() string {
	if int(k) >= len(kindNames) {
		return "unknown"
	}
	return kindNames[k]
}
