package nexmark

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"math/bits"
	"sync"
)

// The standard generator's figures.
const (
	// Of each epoch's events, the first is a person, the next are auctions, and the rest are bids.
	epoch, auctionsPerEpoch                   = 50, 3
	personBytes, auctionBytes, bidBytes       = 200, 500, 100
	firstID, firstCategory, categories        = 1000, 10, 5
	activePeople, openAuctions, unborn        = 1000, 100, 10
	hotEvery                                  = 100
	defaultRate                               = 10_000
	firstTime                           int64 = 1_767_225_600_000 // 2026-01-01T00:00:00Z
)

var (
	states = []string{"AZ", "CA", "ID", "OR", "WA", "WY"}
	cities = []string{"Phoenix", "Los Angeles", "San Francisco", "Boise", "Portland", "Bend", "Redmond", "Seattle", "Kent", "Cheyenne"}
)

// Generate writes the first events of a seed as JSON Lines.
func Generate(w io.Writer, rows int64, seed uint64) error {
	if rows < 0 {
		return fmt.Errorf("cannot generate %d rows", rows)
	}
	buffered := bufio.NewWriter(w)
	lines, g := json.NewEncoder(buffered), newGenerator(seed, defaultRate)
	for n, one := int64(0), make([]event, 1); n < rows; n++ {
		g.fill(one, n)
		if err := lines.Encode(one[0]); err != nil {
			return err
		}
	}
	return buffered.Flush()
}

// generator makes any event from its number alone, so that the events do not depend on who makes them.
type generator struct {
	seed uint64
	// rate is events a second of event time.
	rate int64
	*tables
	// These are room for the next ones, which is made for many at once.
	persons  []person
	auctions []auction
}

// tables has the text that all strings are cut from, and prices that rise by one factor from a dollar to a million.
type tables struct {
	letters, digits string
	prices          [1<<priceBits + 1]int64
}

const (
	priceBits, textBits = 10, 16
	textStarts          = 1 << textBits
)

var sharedTables = sync.OnceValue(func() *tables {
	const factor = 1.0135831333340657 // the 1024th root of a million
	t, r := new(tables), random(0)
	letters, digits := make([]byte, textStarts+2*auctionBytes), make([]byte, textStarts+2*auctionBytes)
	for i := range letters {
		var letter, digit int64
		letter, r = r.mixed().take(26)
		digit, r = r.mixed().take(10)
		letters[i], digits[i] = byte('a'+letter), byte('0'+digit)
	}
	t.letters, t.digits = string(letters), string(digits)
	for i, price := 0, 100.0; i < len(t.prices); i, price = i+1, price*factor {
		t.prices[i] = int64(price)
	}
	return t
})

func newGenerator(seed uint64, rate int64) generator {
	return generator{seed: uint64(random(seed).mixed()), rate: rate, tables: sharedTables()}
}

// random is a source of a few numbers, which take their bits off its top.
type random uint64

// mixed renews the bits, by a step of SplitMix64.
func (r random) mixed() random {
	r += 0x9e3779b97f4a7c15
	r = (r ^ r>>30) * 0xbf58476d1ce4e5b9
	r = (r ^ r>>27) * 0x94d049bb133111eb
	return r ^ r>>31
}

// take returns a number below n, and what is left. The n of all takes since the last mix should multiply to well under 2⁶⁴.
func (r random) take(n int64) (int64, random) {
	number, rest := bits.Mul64(uint64(r), uint64(n))
	return int64(number), random(rest)
}

func (g *generator) timeOf(n int64) int64 { return firstTime + n*1000/g.rate }

// fill makes the events from number n on, to the end of its epoch at most, and returns how many.
func (g *generator) fill(into []event, n int64) int {
	people, place := n/epoch+1, n%epoch
	into = into[:min(int64(len(into)), epoch-place)]
	for i := range into {
		switch r := random(g.seed + uint64(n)); {
		case place == 0:
			into[i] = event{Person: g.person(r, n, people-1)}
		case place <= auctionsPerEpoch:
			into[i] = event{Auction: g.auction(r, n, people, (people-1)*auctionsPerEpoch+place-1)}
		default:
			g.bids(into[i:], n, people)
			return len(into)
		}
		n, place = n+1, place+1
	}
	return len(into)
}

func next[T any](room *[]T) *T {
	if len(*room) == 0 {
		*room = make([]T, 64)
	}
	first := &(*room)[0]
	*room = (*room)[1:]
	return first
}

func (g *generator) person(r random, n, number int64) *person {
	p := next(&g.persons)
	p.ID, p.At = firstID+number, g.timeOf(n)
	p.Name, r = g.text(r.mixed(), 8, 8)
	user, r := g.text(r.mixed(), 3, 7)
	card, r := r.mixed().take(textStarts)
	city, r := r.take(int64(len(cities)))
	state, r := r.take(int64(len(states)))
	p.Email, p.CreditCard, p.City, p.State = user+"@example.com", g.digits[card:][:19], cities[city], states[state]
	p.Extra = g.padding(r.mixed(), personBytes-8-len(p.Name)-len(p.Email)-len(p.CreditCard)-len(p.City)-len(p.State))
	return p
}

// auction has a hot seller three times in four, and lasts on average until openAuctions more have begun.
func (g *generator) auction(r random, n, people, number int64) *auction {
	a := next(&g.auctions)
	a.ID, a.At = firstID+number, g.timeOf(n)
	a.Item, r = g.text(r.mixed(), 3, 17)
	a.Description, r = g.text(r.mixed(), 3, 97)
	a.Seller, r = peopleAt(people, 0).pick(r.mixed())
	category, r := r.take(categories)
	length, r := r.mixed().take(max(1, 2*(g.timeOf(n+openAuctions*epoch/auctionsPerEpoch)-a.At)))
	a.InitialBid, r = g.price(r.mixed())
	margin, r := g.price(r.mixed())
	a.Category, a.Expires, a.Reserve = firstCategory+category, a.At+1+length, a.InitialBid+margin
	a.Extra = g.padding(r.mixed(), auctionBytes-48-len(a.Item)-len(a.Description))
	return a
}

// bids are for a hot auction one time in two, and from a hot bidder three times in four.
func (g *generator) bids(into []event, n, people int64) {
	const extra = bidBytes - 32
	latest := people*auctionsPerEpoch - 1
	oldest := max(0, latest-openAuctions)
	bidders, auctions := peopleAt(people, 1), choice{2, firstID + latest/hotEvery*hotEvery, firstID + oldest, latest - oldest + 1 + unborn}
	at, part := g.timeOf(n), n*1000%g.rate
	for i := range into {
		e, r := &into[i], random(g.seed+uint64(n)+uint64(i)).mixed()
		e.Person, e.Auction, e.Bid.At = nil, nil, at
		e.Bid.Bidder, r = bidders.pick(r)
		e.Bid.Auction, r = auctions.pick(r)
		e.Bid.Price, r = g.price(r.mixed())
		e.Bid.Extra, _ = g.text(r, extra*4/5, extra*2/5+2)
		if part += 1000; part >= g.rate {
			at, part = at+part/g.rate, part%g.rate
		}
	}
}

// choice is the hot id, but one time in odds it is any of some others.
type choice struct{ odds, hot, first, count int64 }

// peopleAt has the hot person at an offset among the latest hotEvery, and all who are active or about to register.
func peopleAt(people, offset int64) choice {
	active := min(people, activePeople)
	return choice{4, firstID + (people-1)/hotEvery*hotEvery + offset, firstID + people - active, active + unborn}
}

// pick has no branch, since a processor cannot foretell a random one.
func (c choice) pick(r random) (int64, random) {
	isHot, rest := bits.Mul64(uint64(r), uint64(c.odds))
	other, rest := bits.Mul64(rest, uint64(c.count))
	id := c.first + int64(other)
	return id ^ (id^c.hot)&(-int64(isHot)>>63), random(rest)
}

// price is spread evenly over six powers of ten.
func (t *tables) price(r random) (int64, random) {
	step := r >> (64 - priceBits)
	more, r := (r << priceBits).take(t.prices[step+1] - t.prices[step])
	return t.prices[step] + more, r
}

// text has at least some length, and less than spread more.
func (t *tables) text(r random, least, spread int64) (string, random) {
	start := int64(r >> (64 - textBits))
	more, r := (r << textBits).take(spread)
	return t.letters[start : start+least+more], r
}

// padding is within a fifth of a length.
func (t *tables) padding(r random, length int) string {
	text, _ := t.text(r, int64(length-length/5), int64(length/5*2+1))
	return text
}
