package records

import (
	"fmt"

	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/memory"
)

// MaxSize is the most bytes that a record may take where it is exchanged or sorted.
const MaxSize = 128 << 20

// TooLarge is the error for a record of more than MaxSize.
func TooLarge(kind fmt.Stringer, size int) error {
	return control.Permanent(fmt.Errorf("a record of type %v takes %s, and the limit is %s: cut it into several",
		kind, memory.Size(int64(size)), memory.Size(MaxSize)))
}
