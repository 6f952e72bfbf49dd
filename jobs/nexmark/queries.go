package nexmark

import (
	"time"

	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

const windowSize, windowSlide = 10 * time.Second, 2 * time.Second

type bidRow[Price any] struct {
	Auction, Bidder int64
	Price           Price
	DateTime        time.Time
	Extra           string
}

func rowOf[Price any](b *bid, price Price) bidRow[Price] {
	return bidRow[Price]{b.Auction, b.Bidder, price, time.UnixMilli(b.At), b.Extra}
}

// passThrough is q0: every bid.
func passThrough[E dataflow.Extent](events dataflow.Flow[E, event]) dataflow.Flow[E, bidRow[int64]] {
	return op.FlatMap(events, func(e event, emit func(bidRow[int64])) {
		if e.isBid() {
			emit(rowOf(&e.Bid, e.Bid.Price))
		}
	})
}

// inEuros is q1: every bid, at 0.908 euros to the dollar.
func inEuros[E dataflow.Extent](events dataflow.Flow[E, event]) dataflow.Flow[E, bidRow[float64]] {
	return op.FlatMap(events, func(e event, emit func(bidRow[float64])) {
		if e.isBid() {
			emit(rowOf(&e.Bid, float64(e.Bid.Price)*908/1000))
		}
	})
}

type priceRow struct{ Auction, Price int64 }

// selection is q2: the bids for every 123rd auction.
func selection[E dataflow.Extent](events dataflow.Flow[E, event]) dataflow.Flow[E, priceRow] {
	return op.FlatMap(events, func(e event, emit func(priceRow)) {
		if e.isBid() && e.Bid.Auction%123 == 0 {
			emit(priceRow{e.Bid.Auction, e.Bid.Price})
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
	sellers := op.FlatMap(events, func(e event, emit func(seller)) {
		if p := e.Person; p != nil && (p.State == "OR" || p.State == "ID" || p.State == "CA") {
			emit(seller{Key: p.ID, Value: address{p.Name, p.City, p.State}})
		}
	}, dataflow.Name("Sellers"), dataflow.ReadOnly())
	offers := op.FlatMap(events, func(e event, emit func(offer)) {
		if a := e.Auction; a != nil && a.Category == firstCategory {
			emit(offer{Key: a.Seller, Value: a.ID})
		}
	}, dataflow.Name("Offers"), dataflow.ReadOnly())
	known, waiting := op.NewValue[address]("seller"), op.NewList[int64]("auctions")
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
func hotItems[E dataflow.Extent](events dataflow.Flow[E, event]) dataflow.Flow[E, hotItem] {
	type count = op.Windowed[int64, int64]
	auctions := op.FlatMap(events, func(e event, emit func(int64)) {
		if e.isBid() {
			emit(e.Bid.Auction)
		}
	})
	counts := op.Window(op.KeyBy(auctions, func(id int64) int64 { return id }), op.Sliding(windowSize, windowSlide), op.Counting[int64]())
	return op.Map(highestOfEach(counts, windowSlide, func(c count) int64 { return c.Value }), func(c count) hotItem {
		return hotItem{c.Start, c.End, c.Key, c.Value}
	})
}

// highestBids is q7: the highest bids of each tumbling window.
func highestBids[E dataflow.Extent](events dataflow.Flow[E, event]) dataflow.Flow[E, bidRow[int64]] {
	// A subtask need not pass on a bid below one that it has passed on for the same window.
	bids := op.FlatMapWith(events, func(*dataflow.Subtask) (func(event, func(bid)) error, error) {
		var from, until, highest int64
		return func(e event, emit func(bid)) error {
			if b := &e.Bid; e.isBid() && (b.Price >= highest || b.At < from || b.At >= until) {
				from = time.UnixMilli(b.At).Truncate(windowSize).UnixMilli()
				until, highest = from+windowSize.Milliseconds(), b.Price
				emit(*b)
			}
			return nil
		}, nil
	})
	return op.Map(highestOfEach(bids, windowSize, func(b bid) int64 { return b.Price }), func(b bid) bidRow[int64] { return rowOf(&b, b.Price) })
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
func newSellers[E dataflow.Extent](events dataflow.Flow[E, event]) dataflow.Flow[E, newSeller] {
	type deeds struct {
		Person           int64
		Name             string
		Registers, Sells bool
	}
	all := op.FlatMap(events, func(e event, emit func(deeds)) {
		if e.Person != nil {
			emit(deeds{Person: e.Person.ID, Name: e.Person.Name, Registers: true})
		} else if e.Auction != nil {
			emit(deeds{Person: e.Auction.Seller, Sells: true})
		}
	})
	byWindow := op.Window(op.KeyBy(all, func(d deeds) int64 { return d.Person }), op.Tumbling(windowSize), op.Reducing(func(a, b deeds) deeds {
		return deeds{a.Person, max(a.Name, b.Name), a.Registers || b.Registers, a.Sells || b.Sells}
	}))
	return op.FlatMap(byWindow, func(w op.Windowed[int64, deeds], emit func(newSeller)) {
		if w.Value.Registers && w.Value.Sells {
			emit(newSeller{w.Key, w.Value.Name, w.Start})
		}
	})
}
