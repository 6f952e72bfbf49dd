package urban

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"time"
)

// Positions are in millionths of a degree. The city is about 8 km each way.
const (
	cityWest, cityWidth   = 12_440_000, 100_000
	citySouth, cityHeight = 41_860_000, 72_000

	simulatedTours = 6
	usersADay      = 200
)

var (
	placeNames = strings.Fields(`aquarium arena bridge castle cathedral fountain gallery gardens
		harbour library lighthouse market museum obelisk opera palace stadium station tower zoo`)
	chatter = strings.Fields(`amazing art beautiful busy café clouds coffee colours crowd evening family friends fun happy
		history holiday light lovely lunch morning music photo quiet rain shopping sky street summer sun travel view walk`)
)

type position struct{ lon, lat int64 }

type place struct {
	name   string
	centre position
	extent int64
}

type city struct {
	random *rand.Rand
	places []place
	tours  [][]int
}

// Generate writes rows posts from a city of 20 places, where each day 200 users
// follow one of six tours, loosely. It uses integer arithmetic alone, so a seed gives
// the same bytes on every architecture.
func Generate(w io.Writer, rows int64, seed uint64) error {
	if rows < 0 {
		return fmt.Errorf("cannot generate %d rows", rows)
	}
	c := newCity(rand.New(rand.NewPCG(seed, 0)))
	out := bufio.NewWriterSize(w, 1<<16)
	for outing := int64(0); rows > 0; outing++ {
		user := outing%usersADay*10 + c.random.Int64N(10)
		at := time.Date(2024, time.March, 1+int(outing/usersADay), 7, c.random.IntN(5*60), 0, 0, time.UTC)
		for _, stop := range c.outing() {
			for range min(rows, 1+c.random.Int64N(3)) {
				at = at.Add(time.Duration(60+c.random.IntN(40*60)) * time.Second)
				if _, err := fmt.Fprintf(out, `{"user":"u%04d","time":"%s",%s}`+"\n", user, at.Format(time.RFC3339), c.post(stop)); err != nil {
					return err
				}
				rows--
			}
		}
	}
	return out.Flush()
}

// newCity puts each place in a block of its own.
func newCity(random *rand.Rand) *city {
	const columns, rows = 5, 4
	c := &city{random: random}
	for i, block := range random.Perm(columns * rows) {
		lon := cityWest + (int64(block%columns)*100+20+random.Int64N(60))*cityWidth/(columns*100)
		lat := citySouth + (int64(block/columns)*100+20+random.Int64N(60))*cityHeight/(rows*100)
		c.places = append(c.places, place{placeNames[i], position{lon, lat}, 400 + random.Int64N(600)})
	}
	for range simulatedTours {
		c.tours = append(c.tours, random.Perm(len(c.places))[:3+random.IntN(4)])
	}
	return c
}

// outing is a tour, the first ones being the most popular, with stops left out and added.
func (c *city) outing() (stops []place) {
	for _, i := range c.tours[min(c.random.IntN(simulatedTours), c.random.IntN(simulatedTours))] {
		if c.random.IntN(4) > 0 {
			stops = append(stops, c.places[i])
		}
		if c.random.IntN(6) == 0 {
			stops = append(stops, c.places[c.random.IntN(len(c.places))])
		}
	}
	return stops
}

// post returns the members that follow the time. Of 100 posts, 5 have no position,
// 10 are sent from anywhere in the city, and most of those name no place.
func (c *city) post(p place) (members string) {
	word := func() string { return chatter[c.random.IntN(len(chatter))] }
	scatter := func() int64 { return c.random.Int64N(p.extent+1) - c.random.Int64N(p.extent+1) }
	at, naming := position{p.centre.lon + scatter(), p.centre.lat + scatter()}, c.random.IntN(4)
	kind := c.random.IntN(100)
	if kind < 10 {
		at = position{cityWest + c.random.Int64N(cityWidth), citySouth + c.random.Int64N(cityHeight)}
		naming = c.random.IntN(30)
	}
	if kind < 95 {
		members = fmt.Sprintf(`"latitude":%d.%06d,"longitude":%d.%06d,`, at.lat/1e6, at.lat%1e6, at.lon/1e6, at.lon%1e6)
	}
	switch naming {
	case 0:
		return members + fmt.Sprintf(`"text":"%s at the %s"`, word(), p.name)
	case 1:
		return members + fmt.Sprintf(`"text":"So %s! #%s"`, word(), strings.ToUpper(p.name))
	case 2:
		return members + fmt.Sprintf(`"tags":["%s","%s"]`, p.name, word())
	}
	return members + fmt.Sprintf(`"text":"%s and %s"`, word(), word())
}
