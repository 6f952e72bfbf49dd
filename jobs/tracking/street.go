package tracking

import "math/rand/v2"

// A camera's picture is width by height pixels, and starts stride along the street from the one before.
const (
	width, height, stride = 160, 120, 120
	// Each lane has one square object, whose side is 2*reach+1.
	lanes, reach = 10, 2
	bright       = 128
)

// point is a place in the street.
type point struct{ X, Y int }

type picture [height][width]uint8

// street is where the objects are in a frame. Each goes to and fro in its lane, at up to three pixels a frame.
func street(seed uint64, cameras, frame int) (objects []point) {
	random, length := rand.New(rand.NewPCG(seed, 0)), width+(cameras-1)*stride-2*reach-1
	for lane := range lanes {
		x := (random.IntN(2*length) + frame*(1+random.IntN(3))) % (2 * length)
		objects = append(objects, point{reach + min(x, 2*length-x), (2*lane + 1) * height / (2 * lanes)})
	}
	return objects
}

// photograph has bright objects on dark noise.
func photograph(seed uint64, cameras, camera, frame int) *picture {
	p, noise := new(picture), rand.New(rand.NewPCG(seed, uint64(1+frame*cameras+camera)))
	for y := range p {
		for x := range p[y] {
			p[y][x] = uint8(noise.Uint32() % bright)
		}
	}
	for _, o := range street(seed, cameras, frame) {
		for y := o.Y - reach; y <= o.Y+reach; y++ {
			for x := max(0, o.X-reach-camera*stride); x <= min(width-1, o.X+reach-camera*stride); x++ {
				p[y][x] += bright
			}
		}
	}
	return p
}
