package codec

import (
	"encoding/binary"
	"maps"
	"sync/atomic"
	"time"
)

const (
	timeBytes = 12
	zoneShift = 30
)

const (
	zoneUTC = iota
	zoneLocal
	zoneFixed
	zoneNamed
)

func appendTime(dst []byte, t time.Time) []byte {
	dst = binary.LittleEndian.AppendUint64(dst, uint64(t.Unix()))
	nanos, location := uint32(t.Nanosecond()), t.Location()
	if location == time.UTC {
		return binary.LittleEndian.AppendUint32(dst, nanos)
	}
	abbreviation, offset := t.Zone()
	kind := uint32(zoneNamed)
	if location == time.Local {
		kind = zoneLocal
	} else if location.String() == abbreviation {
		kind = zoneFixed
	}
	dst = binary.LittleEndian.AppendUint32(dst, nanos|kind<<zoneShift)
	dst = appendBlob(binary.AppendVarint(dst, int64(offset)), abbreviation)
	if kind == zoneNamed {
		dst = appendBlob(dst, location.String())
	}
	return dst
}

func (d *decoder) time() (time.Time, error) {
	b, ok := d.take(timeBytes)
	if !ok {
		return time.Time{}, errTruncated
	}
	seconds, word := int64(binary.LittleEndian.Uint64(b)), binary.LittleEndian.Uint32(b[8:])
	kind, nanos := word>>zoneShift, word&(1<<zoneShift-1)
	if nanos >= 1e9 {
		return time.Time{}, errDamaged
	}
	t := time.Unix(seconds, int64(nanos))
	if kind == zoneUTC {
		return t.UTC(), nil
	}
	return d.inZone(t, kind)
}

// inZone reads a zone and moves the local time t into it.
func (d *decoder) inZone(t time.Time, kind uint32) (time.Time, error) {
	start := d.pos
	offset, width := binary.Varint(d.src[start:])
	if width <= 0 {
		return time.Time{}, errTruncated
	}
	d.pos += width
	abbreviation, err := d.blob()
	var name []byte
	if err == nil && kind == zoneNamed {
		name, err = d.blob()
	}
	if err != nil {
		return time.Time{}, err
	}
	if d.ownZones {
		own := *time.FixedZone(string(abbreviation), int(offset)) // It may return a shared one.
		return t.In(&own), nil
	}
	agrees := func(t time.Time) bool {
		a, o := t.Zone()
		return int64(o) == offset && a == string(abbreviation)
	}
	if kind == zoneLocal && agrees(t) {
		return t, nil
	}
	z := zoneFor(d.src[start:d.pos], int(offset), abbreviation, name)
	if z.named != nil && agrees(t.In(z.named)) {
		return t.In(z.named), nil
	}
	return t.In(z.fixed), nil
}

type zone struct {
	fixed *time.Location
	named *time.Location // nil if this machine has no rules by that name
}

// zones maps encoded zones to locations. It is copied on write, so that readers
// take no lock, and starts afresh when full. A lost update costs one more miss.
var zones atomic.Pointer[map[string]zone]

const maxZones = 2048

func zoneFor(encoded []byte, offset int, abbreviation, name []byte) zone {
	var known map[string]zone
	if p := zones.Load(); p != nil {
		known = *p
	}
	if z, ok := known[string(encoded)]; ok {
		return z
	}
	z := zone{fixed: time.FixedZone(string(abbreviation), offset)}
	if len(name) > 0 {
		z.named, _ = time.LoadLocation(string(name))
	}
	next := map[string]zone{string(encoded): z}
	if len(known) < maxZones {
		maps.Copy(next, known)
	}
	zones.Store(&next)
	return z
}
