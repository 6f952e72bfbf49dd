package urban

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/sluice-engine/sluice/jobs/urban/internal/geo"
)

// A boundingBox whose west is beyond its east crosses the antimeridian, as in GeoJSON.
type boundingBox struct{ southWest, northEast geo.Point }

var wholeEarth = boundingBox{geo.At(-180, -90), geo.At(180, 90)}

var errBox = errors.New("expected west,south,east,north in degrees, as in 12.4,41.8,12.6,42")

func (b *boundingBox) parse(text string) error {
	var sides []float64
	for cell := range strings.SplitSeq(text, ",") {
		degrees, err := strconv.ParseFloat(strings.TrimSpace(cell), 64)
		if err != nil || !(math.Abs(degrees) <= 180) {
			return errBox
		}
		sides = append(sides, degrees)
	}
	if len(sides) != 4 || sides[1] < -90 || sides[1] > sides[3] || sides[3] > 90 {
		return errBox
	}
	*b = boundingBox{geo.At(sides[0], sides[1]), geo.At(sides[2], sides[3])}
	return nil
}

func (b boundingBox) holds(p geo.Point) bool {
	west, east := b.southWest.Lon, b.northEast.Lon
	if p.Lat < b.southWest.Lat || p.Lat > b.northEast.Lat {
		return false
	} else if west > east {
		return west <= p.Lon || p.Lon <= east
	}
	return west <= p.Lon && p.Lon <= east
}
