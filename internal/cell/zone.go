package cell

import (
	"fmt"
	"time"
)

// A steadyOffset is a stretch of wall-clock seconds, far from any change of
// the clocks, in which a zone has one offset.
type steadyOffset struct {
	zone             *time.Location
	from, to, offset int64
}

// fromWall returns the Unix time at which the clocks of p.Zone show wall.
func (p *TimeParser) fromWall(wall int64) (int64, error) {
	if p.Zone == nil {
		return wall, nil
	}
	if s := &p.steady; s.zone == p.Zone && s.from <= wall && wall < s.to {
		return wall - s.offset, nil
	}
	// No offset reaches a day, so every reading of wall lies within one.
	var instant int64
	found := false
	for _, near := range [...]int64{wall - secondsPerDay, wall, wall + secondsPerDay} {
		offset := p.offsetAt(near)
		if p.offsetAt(wall-offset) != offset {
			continue
		}
		if found && instant != wall-offset {
			return 0, fmt.Errorf("occurs twice in %s, as the clocks go back: add an offset, as in %s",
				p.Zone, time.Unix(instant, 0).In(p.Zone).Format("15:04-07:00"))
		}
		instant, found = wall-offset, true
	}
	if !found {
		return 0, fmt.Errorf("does not exist in %s: the clocks go forward past it", p.Zone)
	}
	p.steady = steadyOffset{p.Zone, firstSecond, endSecond, wall - instant}
	start, end := time.Unix(instant, 0).In(p.Zone).ZoneBounds()
	if !start.IsZero() {
		p.steady.from = start.Unix() + secondsPerDay
	}
	if !end.IsZero() {
		p.steady.to = end.Unix() - secondsPerDay
	}
	return instant, nil
}

func (p *TimeParser) offsetAt(second int64) int64 {
	_, offset := time.Unix(second, 0).In(p.Zone).Zone()
	return int64(offset)
}
