package nexmark

import (
	"bufio"
	"encoding/json"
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
	buffered := bufio.NewWriter(w)
	lines, g := json.NewEncoder(buffered), newGenerator(seed, defaultRate)
	for n := range rows {
		var e event
		g.fill(&e, n)
		if err := lines.Encode(e); err != nil {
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
	prices          [1025]int64
}

const textStarts = 1 << 16

var sharedTables = sync.OnceValue(func() *tables {
	const factor = 1.0135831333340657 // the 1024th root of a million
	t, r := new(tables), random(0)
	letters, digits := make([]byte, textStarts+2*auctionBytes), make([]byte, textStarts+2*auctionBytes)
	for i := range letters {
		letters[i], digits[i] = byte('a'+r.below(26)), byte('0'+r.below(10))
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

// random is a stream of numbers: each takes its bits off the top, and mixed renews them.
type random uint64

// mixed is a step of SplitMix64.
func (r random) mixed() random {
	r += 0x9e3779b97f4a7c15
	r = (r ^ r>>30) * 0xbf58476d1ce4e5b9
	r = (r ^ r>>27) * 0x94d049bb133111eb
	return r ^ r>>31
}

// take returns a number below n. The n of all takes since the last mix should multiply to well under 2⁶⁴.
func (r *random) take(n int64) int64 {
	number, rest := bits.Mul64(uint64(*r), uint64(n))
	*r = random(rest)
	return int64(number)
}

// below mixes, and then takes.
func (r *random) below(n int64) int64 {
	*r = r.mixed()
	return r.take(n)
}

func (g *generator) timeOf(n int64) int64 { return firstTime + n*1000/g.rate }

func (g *generator) fill(e *event, n int64) {
	r, people, place := random(g.seed+uint64(n)), n/epoch+1, n%epoch
	switch {
	case place == 0:
		e.Person, e.Auction, e.Bid = g.person(r, n, people-1), nil, bid{}
	case place <= auctionsPerEpoch:
		e.Person, e.Auction, e.Bid = nil, g.auction(r, n, people, (people-1)*auctionsPerEpoch+place-1), bid{}
	default:
		e.Person, e.Auction = nil, nil
		g.bid(&e.Bid, r, n, people)
	}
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
	*p = person{ID: firstID + number, At: g.timeOf(n), Name: g.text(&r, 8, 8), Email: g.text(&r, 3, 7) + "@example.com"}
	p.CreditCard, p.City, p.State = g.digits[r.below(textStarts):][:19], cities[r.take(int64(len(cities)))], states[r.take(int64(len(states)))]
	p.Extra = g.padding(&r, personBytes-8-len(p.Name)-len(p.Email)-len(p.CreditCard)-len(p.City)-len(p.State))
	return p
}

// auction has a hot seller three times in four, and lasts on average until openAuctions more have begun.
func (g *generator) auction(r random, n, people, number int64) *auction {
	a := next(&g.auctions)
	*a = auction{ID: firstID + number, At: g.timeOf(n), Item: g.text(&r, 3, 17), Description: g.text(&r, 3, 97)}
	a.Seller, a.Category = somebody(&r, people, 0), firstCategory+r.take(categories)
	a.Expires = a.At + 1 + r.below(max(1, 2*(g.timeOf(n+openAuctions*epoch/auctionsPerEpoch)-a.At)))
	a.InitialBid = g.price(&r)
	a.Reserve = a.InitialBid + g.price(&r)
	a.Extra = g.padding(&r, auctionBytes-48-len(a.Item)-len(a.Description))
	return a
}

// bid is for a hot auction one time in two, and from a hot bidder three times in four.
func (g *generator) bid(b *bid, r random, n, people int64) {
	latest := people*auctionsPerEpoch - 1
	oldest := max(0, latest-openAuctions)
	b.Bidder = somebody(&r, people, 1)
	hot, number := r.take(2), oldest+r.take(latest-oldest+1+unborn)
	b.Auction, b.At = firstID+hottestIf(hot, latest/hotEvery*hotEvery, number), g.timeOf(n)
	b.Price = g.price(&r)
	b.Extra = g.cut(&r, (bidBytes-32)*4/5, (bidBytes-32)*2/5+2)
}

// hottestIf has no branch, since a processor cannot foretell a random choice.
func hottestIf(hot, hottest, other int64) int64 { return other ^ (other^hottest)&(-hot>>63) }

// somebody is the hot person at an offset among the latest hotEvery, or any who is active or about to register.
func somebody(r *random, people, offset int64) int64 {
	active := min(people, activePeople)
	hot, number := r.below(4), people-active+r.take(active+unborn)
	return firstID + hottestIf(hot, (people-1)/hotEvery*hotEvery+offset, number)
}

// price is spread evenly over six powers of ten.
func (g *generator) price(r *random) int64 {
	step := r.below(int64(len(g.prices) - 1))
	return g.prices[step] + r.take(g.prices[step+1]-g.prices[step])
}

// cut is text of at least some length, and less than spread more.
func (g *generator) cut(r *random, least, spread int64) string {
	start := r.take(textStarts)
	return g.letters[start : start+least+r.take(spread)]
}

func (g *generator) text(r *random, least, spread int64) string {
	*r = r.mixed()
	return g.cut(r, least, spread)
}

// padding is within a fifth of a length.
func (g *generator) padding(r *random, length int) string {
	return g.text(r, int64(length-length/5), int64(length/5*2+1))
}
