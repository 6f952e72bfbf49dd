package yarnrpc

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/sluice-engine/sluice/internal/hadoop/wire"
)

// ApplicationID names an application.
type ApplicationID struct {
	// Cluster is when the ResourceManager that gave it out became active, in Unix milliseconds.
	Cluster int64
	Number  int32
}

func (id ApplicationID) String() string {
	return fmt.Sprintf("application_%d_%04d", id.Cluster, id.Number)
}

// ParseApplicationID reads what String writes.
func ParseApplicationID(text string) (ApplicationID, error) {
	rest, ok := strings.CutPrefix(text, "application_")
	n := numbers(rest, 63, 31)
	if !ok || n == nil {
		return ApplicationID{}, fmt.Errorf("%q is not a YARN application's id, such as application_1700000000000_0001", text)
	}
	return ApplicationID{n[0], int32(n[1])}, nil
}

// MarshalText is String.
func (id ApplicationID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText is ParseApplicationID.
func (id *ApplicationID) UnmarshalText(text []byte) (err error) {
	*id, err = ParseApplicationID(string(text))
	return err
}

// ContainerID names a container.
type ContainerID struct {
	Application ApplicationID
	Attempt     int32
	// Number has the count of the ResourceManager's restarts, its epoch, above its low 40 bits.
	Number int64
}

const sequenceBits = 40

func (id ContainerID) String() string {
	epoch := ""
	if n := id.Number >> sequenceBits; n > 0 {
		epoch = fmt.Sprintf("e%02d_", n)
	}
	return fmt.Sprintf("container_%s%d_%04d_%02d_%06d", epoch, id.Application.Cluster, id.Application.Number, id.Attempt, id.Number&(1<<sequenceBits-1))
}

// ParseContainerID reads what String writes, which is what a container finds in CONTAINER_ID.
func ParseContainerID(text string) (ContainerID, error) {
	rest, ok := strings.CutPrefix(text, "container_")
	rest, hasEpoch := strings.CutPrefix(rest, "e")
	if !hasEpoch {
		rest = "0_" + rest
	}
	n := numbers(rest, 63-sequenceBits, 63, 31, 31, sequenceBits)
	if !ok || n == nil {
		return ContainerID{}, fmt.Errorf("%q is not a YARN container's id, such as container_1700000000000_0001_01_000001", text)
	}
	return ContainerID{ApplicationID{n[1], int32(n[2])}, int32(n[3]), n[0]<<sequenceBits | n[4]}, nil
}

// numbers is nil unless text is numbers of these sizes with underscores between.
func numbers(text string, bits ...int) (values []int64) {
	parts := strings.Split(text, "_")
	if len(parts) != len(bits) {
		return nil
	}
	for i, part := range parts {
		value, err := strconv.ParseUint(part, 10, bits[i])
		if err != nil {
			return nil
		}
		values = append(values, int64(value))
	}
	return values
}

func (id ApplicationID) encode() []byte {
	return wire.Builder{}.Int(1, int64(id.Number)).Int(2, id.Cluster)
}

func decodeApplicationID(m wire.Message) ApplicationID {
	return ApplicationID{Number: int32(m.Int(1)), Cluster: m.Int(2)}
}

func (id ContainerID) encode() []byte {
	attempt := wire.Builder{}.Bytes(1, id.Application.encode()).Int(2, int64(id.Attempt))
	return wire.Builder{}.Bytes(2, attempt).Int(3, id.Number)
}

func decodeContainerID(m wire.Message) ContainerID {
	attempt := m.Required(2)
	return ContainerID{decodeApplicationID(attempt.Required(1)), int32(attempt.Int(2)), m.Int(3)}
}
