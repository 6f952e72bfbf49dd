package sizing

import (
	"math"
)

type point struct{ x, y float64 }

type line struct{ slope, intercept float64 }

func rangeOfX(points []point) (least, most float64) {
	least, most = points[0].x, points[0].x
	for _, p := range points {
		least, most = min(least, p.x), max(most, p.x)
	}
	return least, most
}

// fitLine is least squares with neither term negative, for points with x above 0.
// If they all have one x, the line goes through the origin.
func fitLine(points []point) line {
	var mean point
	var xx, xy float64
	n := float64(len(points))
	for _, p := range points {
		mean.x, mean.y = mean.x+p.x/n, mean.y+p.y/n
		xx, xy = xx+p.x*p.x, xy+p.x*p.y
	}
	throughOrigin := line{slope: xy / xx}
	if least, most := rangeOfX(points); least == most {
		return throughOrigin
	}
	slope := (xy - n*mean.x*mean.y) / (xx - n*mean.x*mean.x)
	switch intercept := mean.y - slope*mean.x; {
	case !exceeds(xy, n*mean.x*mean.y):
		return line{intercept: mean.y}
	case intercept < 0:
		return throughOrigin
	default:
		return line{slope, intercept}
	}
}

// worstMiss is the line's largest error, as a share of a point's y.
func (l line) worstMiss(points []point) (worst float64) {
	for _, p := range points {
		if p.y > 0 {
			worst = max(worst, math.Abs(l.slope*p.x+l.intercept-p.y)/p.y)
		}
	}
	return worst
}
