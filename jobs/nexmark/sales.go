package nexmark

import (
	"cmp"
	"slices"
	"time"

	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

// sale is an auction and its highest bid. Its event time is the end of the second in which the auction expires.
type sale struct{ Auction, Seller, Category, Opens, Expires, Price int64 }

// move is a bid, or the opening of an auction, which has an expiry in place of a price.
type move struct {
	Auction, At, Amount int64
	terms
}

type terms struct {
	Seller, Category int64
	Opens            bool
}

type offer struct{ Price, At int64 }

// lot is what is known of one auction.
type lot struct {
	sale
	Opened, Sold bool
	// Early is the offers that have come before the auction has.
	Early []offer
}

func (l *lot) take(o offer) {
	if l.Opens <= o.At && o.At <= l.Expires && (o.Price > l.Price || !l.Sold) {
		l.Price, l.Sold = o.Price, true
	}
}

// endOfSecond lets many keys' timers share a time, and one key's be the same.
func endOfSecond(millis int64) time.Time {
	return time.UnixMilli(millis - (millis%1000+1000)%1000 + 999)
}

// sales closes each auction that has had a bid between its start and its expiry, both included.
func sales[E dataflow.Extent](events dataflow.Flow[E, event], c clock) dataflow.Flow[E, sale] {
	moves := pick(events, "Auctions and bids", func(batch []event, emit func(move)) {
		for i := range batch {
			if b, a := &batch[i].Bid, batch[i].Auction; a != nil {
				emit(move{a.ID, a.At, a.Expires, terms{a.Seller, a.Category, true}})
			} else if batch[i].isBid() {
				emit(move{Auction: b.Auction, At: b.At, Amount: b.Price})
			}
		}
	})
	moves = timed(c, moves, func(m move) time.Time { return time.UnixMilli(m.At) })
	lots := op.NewValueState[lot]("lot")
	return op.ProcessWith(op.KeyBy(moves, func(m move) int64 { return m.Auction }), func(s *dataflow.Subtask) (op.Processor[int64, move, sale], error) {
		a := &auctioneer{lots: lots, subtask: s}
		return op.Processor[int64, move, sale]{OnRecord: a.onMove, OnTimer: a.onTimer}, nil
	}, op.Uses(lots), dataflow.Name("Close auctions"))
}

type auctioneer struct {
	lots    *op.ValueState[lot]
	subtask *dataflow.Subtask
	warned  bool
}

func (a *auctioneer) onMove(c *op.Context[int64, sale], m move) error {
	l := a.lots.Edit(c)
	switch {
	case l.Opened && !m.Opens:
		l.take(offer{m.Amount, m.At})
		return nil
	case m.Opens:
		l.sale, l.Opened = sale{m.Auction, m.Seller, m.Category, m.At, m.Amount, l.Price}, true
		for _, o := range l.Early {
			l.take(o)
		}
		l.Early = nil
		c.SetTimer(endOfSecond(l.Expires))
	default:
		if l.Early = append(l.Early, offer{m.Amount, m.At}); len(l.Early) == 1 {
			c.SetTimer(endOfSecond(m.At))
		}
	}
	// The auction may have closed without this bid, or lost its bids before it came.
	if !c.Time().After(c.Watermark()) {
		if a.subtask.Counter("late records").Add(1); !a.warned {
			a.subtask.Logger().Warn("an event came after the watermark had passed it; allow more --max-delay, or run in batch mode", "time", c.Time())
			a.warned = true
		}
	}
	return nil
}

func (a *auctioneer) onTimer(c *op.Context[int64, sale], timer op.Timer) error {
	l, now := a.lots.Edit(c), timer.At.UnixMilli()
	// An auction that is still unknown opens after now, if at all.
	switch l.Early = slices.DeleteFunc(l.Early, func(o offer) bool { return o.At <= now }); {
	case len(l.Early) > 0:
		c.SetTimer(endOfSecond(slices.MaxFunc(l.Early, func(a, b offer) int { return cmp.Compare(a.At, b.At) }).At))
	case !l.Opened || now >= l.Expires:
		if l.Sold {
			c.Emit(l.sale)
		}
		a.lots.Clear(c)
	}
	return nil
}

type categoryAverage struct {
	WindowStart, WindowEnd time.Time
	Category               int64
	AvgPrice               float64
}

// categoryAverages is q4: each category's mean price of the sales in each sliding window.
func categoryAverages[E dataflow.Extent](all dataflow.Flow[E, sale]) dataflow.Flow[E, categoryAverage] {
	prices := op.Window(op.KeyBy(all, func(s sale) int64 { return s.Category }), op.Sliding(windowSize, windowSlide), op.Summarize(func(s sale) float64 { return float64(s.Price) }))
	return op.Map(prices, func(w op.Windowed[int64, op.Summary]) categoryAverage {
		return categoryAverage{w.Start, w.End, w.Key, w.Value.Avg}
	})
}

type sellerAverage struct {
	Auction, Seller int64
	AvgPrice        float64
}

const recentSales = 10

// sellerAverages is q6: at each sale, the mean price of its seller's last ten. Those of one millisecond count in order of auction.
func sellerAverages[E dataflow.Extent](all dataflow.Flow[E, sale]) dataflow.Flow[E, sellerAverage] {
	type record struct {
		// Pending is the sales that the watermark has not reached, in order.
		Pending []sale
		Sales   int
		Prices  [recentSales]int64
	}
	records := op.NewValueState[record]("sales")
	return op.Process(op.KeyBy(all, func(s sale) int64 { return s.Seller }), op.Processor[int64, sale, sellerAverage]{
		OnRecord: func(c *op.Context[int64, sellerAverage], s sale) error {
			r := records.Edit(c)
			at, _ := slices.BinarySearchFunc(r.Pending, s, func(a, b sale) int {
				return cmp.Or(cmp.Compare(a.Expires, b.Expires), cmp.Compare(a.Auction, b.Auction))
			})
			r.Pending = slices.Insert(r.Pending, at, s)
			c.SetTimer(c.Time())
			return nil
		},
		OnTimer: func(c *op.Context[int64, sellerAverage], timer op.Timer) error {
			r := records.Edit(c)
			for ; len(r.Pending) > 0 && r.Pending[0].Expires <= timer.At.UnixMilli(); r.Pending = r.Pending[1:] {
				r.Prices[r.Sales%recentSales], r.Sales = r.Pending[0].Price, r.Sales+1
				var sum int64
				for _, price := range r.Prices {
					sum += price
				}
				c.Emit(sellerAverage{r.Pending[0].Auction, c.Key(), float64(sum) / float64(min(r.Sales, recentSales))})
			}
			if len(r.Pending) == 0 {
				r.Pending = nil
			}
			return nil
		},
	}, op.Uses(records), dataflow.Name("Last ten"))
}
