package tracking

import (
	"fmt"
	"slices"
	"strings"
)

// gate is the furthest that an object can be from where it was a frame before, or from where another camera sees it.
const gate = 5

// detect returns the centre of each patch of bright pixels, and darkens them.
func detect(p *picture, camera int) (centres []point) {
	for y := range p {
		for x := range p[y] {
			if p[y][x] < bright {
				continue
			}
			var sum point
			patch := []point{{x, y}}
			p[y][x] = 0
			for i := 0; i < len(patch); i++ {
				at := patch[i]
				sum = point{sum.X + at.X, sum.Y + at.Y}
				for _, next := range [...]point{{at.X - 1, at.Y}, {at.X + 1, at.Y}, {at.X, at.Y - 1}, {at.X, at.Y + 1}} {
					if next.X >= 0 && next.X < width && next.Y >= 0 && next.Y < height && p[next.Y][next.X] >= bright {
						p[next.Y][next.X], patch = 0, append(patch, next)
					}
				}
			}
			centres = append(centres, point{camera*stride + sum.X/len(patch), sum.Y / len(patch)})
		}
	}
	return centres
}

func (p point) isNear(other point) bool {
	return max(p.X-other.X, other.X-p.X, p.Y-other.Y, other.Y-p.Y) <= gate
}

// track is an object that one camera has seen in Age frames in a row.
type track struct {
	At      point
	ID, Age int
}

type tracker struct {
	Tracks []track
	Begun  int
}

// advance continues a track with each detection that is near one, begins one with each other, and drops the rest.
func (t tracker) advance(seen []point) tracker {
	next, open := tracker{Begun: t.Begun}, slices.Clone(t.Tracks)
	for _, at := range seen {
		if i := slices.IndexFunc(open, func(o track) bool { return o.At.isNear(at) }); i >= 0 {
			next.Tracks, open = append(next.Tracks, track{at, open[i].ID, open[i].Age + 1}), slices.Delete(open, i, i+1)
		} else {
			next.Begun++
			next.Tracks = append(next.Tracks, track{at, next.Begun, 1})
		}
	}
	return next
}

type object struct {
	Camera int
	Track  track
}

// deduplicate keeps the oldest of the tracks that several cameras have of one object.
func deduplicate(frame int, trackers []tracker) merged {
	m := merged{Frame: frame}
	for camera, t := range trackers {
		m.Detections += len(t.Tracks)
		for _, seen := range t.Tracks {
			if i := slices.IndexFunc(m.Objects, func(o object) bool { return o.Track.At.isNear(seen.At) }); i < 0 {
				m.Objects = append(m.Objects, object{camera + 1, seen})
			} else if seen.Age > m.Objects[i].Track.Age {
				m.Objects[i] = object{camera + 1, seen}
			}
		}
	}
	return m
}

// snapshot spells each object as CAMERA.TRACK@X:Y, from the top lane down.
func snapshot(objects []object) string {
	var all []string
	for _, o := range slices.SortedFunc(slices.Values(objects), func(a, b object) int { return a.Track.At.Y - b.Track.At.Y }) {
		all = append(all, fmt.Sprintf("%d.%d@%d:%d", o.Camera, o.Track.ID, o.Track.At.X, o.Track.At.Y))
	}
	return strings.Join(all, " ")
}
