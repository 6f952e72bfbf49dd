package nexmark

import (
	"time"

	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

const windowSize, windowSlide = 10 * time.Second, 2 * time.Second

// clock is how event time goes in streaming mode.
type clock struct{ maxDelay, align time.Duration }

func timed[E dataflow.Extent, T any](c clock, in dataflow.Flow[E, T], timeOf func(T) time.Time) dataflow.Flow[E, T] {
	return op.EventTime(in, timeOf, c.maxDelay, op.Align(c.align))
}

// pick takes what a query needs of the events. They are large, so it looks at them in their batch.
func pick[E dataflow.Extent, T any](events dataflow.Flow[E, event], name string, from func(batch []event, emit func(T))) dataflow.Flow[E, T] {
	return op.MapBatches(events, from, dataflow.Name(name), dataflow.ReadOnly())
}

type bidRow[Price any] struct {
	Auction, Bidder int64
	Price           Price
	DateTime        time.Time
	Extra           string
}

// passThrough is q0: every bid.
func passThrough[E dataflow.Extent](events dataflow.Flow[E, event]) dataflow.Flow[E, bidRow[int64]] {
	return pick(events, "Bids", func(batch []event, emit func(bidRow[int64])) {
		for i := range batch {
			if b := &batch[i].Bid; batch[i].isBid() {
				emit(bidRow[int64]{b.Auction, b.Bidder, b.Price, time.UnixMilli(b.At), b.Extra})
			}
		}
	})
}

// inEuros is q1: every bid, at 0.908 euros to the dollar.
func inEuros[E dataflow.Extent](events dataflow.Flow[E, event]) dataflow.Flow[E, bidRow[float64]] {
	return pick(events, "Bids in euros", func(batch []event, emit func(bidRow[float64])) {
		for i := range batch {
			if b := &batch[i].Bid; batch[i].isBid() {
				emit(bidRow[float64]{b.Auction, b.Bidder, float64(b.Price) * 908 / 1000, time.UnixMilli(b.At), b.Extra})
			}
		}
	})
}

type priceRow struct{ Auction, Price int64 }

// selection is q2: the bids for every 123rd auction.
func selection[E dataflow.Extent](events dataflow.Flow[E, event]) dataflow.Flow[E, priceRow] {
	return pick(events, "Selection", func(batch []event, emit func(priceRow)) {
		for i := range batch {
			if b := &batch[i].Bid; b.Auction%123 == 0 && batch[i].isBid() {
				emit(priceRow{b.Auction, b.Price})
			}
		}
	})
}

type address struct{ Name, City, State string }

type localItem struct {
	address
	Auction int64
}

// localItems is q3: who sells in category 10 from Oregon, Idaho or California. Either side may come first.
func localItems[E dataflow.Extent](events dataflow.Flow[E, event]) dataflow.Flow[E, localItem] {
	type seller = op.Pair[int64, address]
	type offer = op.Pair[int64, int64]
	sellers := pick(events, "Sellers", func(batch []event, emit func(seller)) {
		for i := range batch {
			if p := batch[i].Person; p != nil && (p.State == "OR" || p.State == "ID" || p.State == "CA") {
				emit(seller{Key: p.ID, Value: address{p.Name, p.City, p.State}})
			}
		}
	})
	offers := pick(events, "Offers", func(batch []event, emit func(offer)) {
		for i := range batch {
			if a := batch[i].Auction; a != nil && a.Category == firstCategory {
				emit(offer{Key: a.Seller, Value: a.ID})
			}
		}
	})
	known, waiting := op.NewValueState[address]("seller"), op.NewListState[int64]("auctions")
	return op.Connect(op.ByKey(sellers), op.ByKey(offers), op.CoProcessor[int64, seller, offer, localItem]{
		OnFirst: func(c *op.Context[int64, localItem], s seller) error {
			for _, auction := range waiting.Get(c) {
				c.Emit(localItem{s.Value, auction})
			}
			waiting.Clear(c)
			known.Set(c, s.Value)
			return nil
		},
		OnSecond: func(c *op.Context[int64, localItem], o offer) error {
			if at, ok := known.Get(c); ok {
				c.Emit(localItem{at, o.Value})
			} else {
				waiting.Add(c, o.Value)
			}
			return nil
		},
	}, op.Uses(known, waiting), dataflow.Name("Join"))
}

type hotItem struct {
	WindowStart, WindowEnd time.Time
	Auction, Bids          int64
}

// hotItems is q5: the auctions with most bids in each sliding window.
func hotItems[E dataflow.Extent](events dataflow.Flow[E, event], c clock) dataflow.Flow[E, hotItem] {
	type count = op.Windowed[int64, int64]
	type mention struct{ Auction, At int64 }
	bids := pick(events, "Bids", func(batch []event, emit func(mention)) {
		for i := range batch {
			if batch[i].isBid() {
				emit(mention{batch[i].Bid.Auction, batch[i].Bid.At})
			}
		}
	})
	bids = timed(c, bids, func(m mention) time.Time { return time.UnixMilli(m.At) })
	counts := op.Window(op.KeyBy(bids, func(m mention) int64 { return m.Auction }), op.Sliding(windowSize, windowSlide), op.Counting[mention]())
	return op.Map(highestOfEach(counts, windowSlide, func(c count) int64 { return c.Value }), func(c count) hotItem {
		return hotItem{c.Start, c.End, c.Key, c.Value}
	})
}

// highestBids is q7: the highest bids of each tumbling window.
func highestBids[E dataflow.Extent](events dataflow.Flow[E, event], c clock) dataflow.Flow[E, bidRow[int64]] {
	// A bid need not go on if it is below an earlier one of its batch and window.
	bids := pick(events, "High bids", func(batch []event, emit func(bid)) {
		var from, until, highest int64
		for i := range batch {
			if b := &batch[i].Bid; (b.Price >= highest || b.At < from || b.At >= until) && batch[i].isBid() {
				from = b.At - b.At%windowSize.Milliseconds()
				until, highest = from+windowSize.Milliseconds(), b.Price
				emit(*b)
			}
		}
	})
	bids = timed(c, bids, func(b bid) time.Time { return time.UnixMilli(b.At) })
	return op.Map(highestOfEach(bids, windowSize, func(b bid) int64 { return b.Price }), func(b bid) bidRow[int64] {
		return bidRow[int64]{b.Auction, b.Bidder, b.Price, time.UnixMilli(b.At), b.Extra}
	})
}

// highestOfEach gives the records of each period that have its highest value, all of them if they tie.
func highestOfEach[E dataflow.Extent, T any](in dataflow.Flow[E, T], period time.Duration, valueOf func(T) int64) dataflow.Flow[E, T] {
	type best struct {
		Value   int64
		Records []T
	}
	add := func(b *best, record T) {
		if value := valueOf(record); value > b.Value || b.Records == nil {
			b.Value, b.Records = value, append(b.Records[:0], record)
		} else if value == b.Value {
			b.Records = append(b.Records, record)
		}
	}
	highest := op.Window(op.KeyBy(in, func(T) struct{} { return struct{}{} }), op.Tumbling(period), op.Aggregator[T, best, []T]{
		Add: add, Result: func(b best) []T { return b.Records },
		Merge: func(b *best, other best) {
			for _, record := range other.Records {
				add(b, record)
			}
		},
	}, dataflow.Name("Highest"), dataflow.Parallelism(1))
	return op.FlatMap(highest, func(w op.Windowed[struct{}, []T], emit func(T)) {
		for _, record := range w.Value {
			emit(record)
		}
	})
}

type newSeller struct {
	ID          int64
	Name        string
	WindowStart time.Time
}

// newSellers is q8: the persons who open an auction in the tumbling window in which they register.
func newSellers[E dataflow.Extent](events dataflow.Flow[E, event], c clock) dataflow.Flow[E, newSeller] {
	type deeds struct {
		Person, At       int64
		Name             string
		Registers, Sells bool
	}
	all := pick(events, "Persons and sellers", func(batch []event, emit func(deeds)) {
		for i := range batch {
			if p, a := batch[i].Person, batch[i].Auction; p != nil {
				emit(deeds{Person: p.ID, At: p.At, Name: p.Name, Registers: true})
			} else if a != nil {
				emit(deeds{Person: a.Seller, At: a.At, Sells: true})
			}
		}
	})
	all = timed(c, all, func(d deeds) time.Time { return time.UnixMilli(d.At) })
	byWindow := op.Window(op.KeyBy(all, func(d deeds) int64 { return d.Person }), op.Tumbling(windowSize), op.Reducing(func(a, b deeds) deeds {
		return deeds{Name: max(a.Name, b.Name), Registers: a.Registers || b.Registers, Sells: a.Sells || b.Sells}
	}))
	return op.FlatMap(byWindow, func(w op.Windowed[int64, deeds], emit func(newSeller)) {
		if w.Value.Registers && w.Value.Sells {
			emit(newSeller{w.Key, w.Value.Name, w.Start})
		}
	})
}
