package tpchq3

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"time"
)

// Days are counted from 1992-01-01.
const (
	currentDay   = 1263 // 1995-06-17
	lastDay      = 2556 // 1998-12-31
	lastOrderDay = lastDay - 151
)

var (
	segments     = []string{"AUTOMOBILE", "BUILDING", "FURNITURE", "MACHINERY", "HOUSEHOLD"}
	priorities   = []string{"1-URGENT", "2-HIGH", "3-MEDIUM", "4-NOT SPECIFIED", "5-LOW"}
	instructions = []string{"DELIVER IN PERSON", "COLLECT COD", "NONE", "TAKE BACK RETURN"}
	shipModes    = []string{"REG AIR", "AIR", "RAIL", "SHIP", "TRUCK", "MAIL", "FOB"}
	returnFlags  = []string{"R", "A"}
)

// Generate writes customer.tbl, orders.tbl and lineitem.tbl, which it gets from
// create, with the columns, ranges and rules of TPC-H and in the form of dbgen,
// but with random numbers and comments of its own. There are rows orders, of
// which 1,500,000 are scale factor 1. It uses integer arithmetic alone, so a seed
// gives the same bytes on every architecture.
func Generate(create func(name string) (io.Writer, error), rows int64, seed uint64) error {
	if rows < 0 {
		return fmt.Errorf("cannot generate %d rows", rows)
	}
	var tables []*bufio.Writer
	for _, name := range []string{customerTable.file, orderTable.file, lineItemTable.file} {
		w, err := create(name)
		if err != nil {
			return err
		}
		tables = append(tables, bufio.NewWriterSize(w, 1<<16))
	}
	customers, orders, items := tables[0], tables[1], tables[2]
	g := newGenerator(rows, seed)
	var row, itemRows cells
	for i := range g.customers {
		row = g.appendCustomer(row[:0], i+1)
		if _, err := customers.Write(row); err != nil {
			return err
		}
	}
	for i := range rows {
		row, itemRows = g.appendOrder(row[:0], itemRows[:0], i+1)
		if _, err := orders.Write(row); err != nil {
			return err
		}
		if _, err := items.Write(itemRows); err != nil {
			return err
		}
	}
	return errors.Join(customers.Flush(), orders.Flush(), items.Flush())
}

type generator struct {
	random                              *rand.Rand
	customers, parts, suppliers, clerks int64
	dates                               []string // by day
	prose, noise                        string   // comments and addresses are cut from these
}

func newGenerator(orders int64, seed uint64) *generator {
	g := &generator{
		random:    rand.New(rand.NewPCG(seed, 0)),
		customers: max(orders/10, min(orders, 1)),
		parts:     max(orders/15*2, 1),
		suppliers: max(orders/150, 1),
		clerks:    max(orders/1500, 1),
	}
	for day := range lastDay + 1 {
		g.dates = append(g.dates, time.Date(1992, time.January, 1+day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly))
	}
	words := strings.Fields(`crates pallets invoices parcels barges ledgers refunds tariffs arrive wait drift settle vanish
		return pile rattle late early damp heavy spare urgent sealed unpaid seldom, gladly, slowly. again. twice; today! behind
		beside under before the the`)
	const letters = "0123456789abcdefghijklmnopqrstuvwxyz ABCDEFGHIJKLMNOPQRSTUVWXYZ,"
	var prose, noise []byte
	for range 1 << 15 {
		prose = append(append(prose, g.pick(words)...), ' ')
		noise = append(noise, letters[g.random.IntN(len(letters))])
	}
	g.prose, g.noise = string(prose), string(noise)
	return g
}

// between includes both ends.
func (g *generator) between(low, high int64) int64 { return low + g.random.Int64N(high-low+1) }

func (g *generator) pick(choices []string) string { return choices[g.random.IntN(len(choices))] }

func (g *generator) cut(text string, shortest, longest int64) string {
	length := g.between(shortest, longest)
	return text[g.between(0, int64(len(text))-length):][:length]
}

func (g *generator) appendCustomer(row cells, key int64) cells {
	nation := g.between(0, 24)
	phone := fmt.Sprintf("%d-%d-%d-%d", 10+nation, g.between(100, 999), g.between(100, 999), g.between(1000, 9999))
	return row.integer(key).numbered("Customer#", key).text(g.cut(g.noise, 10, 40)).integer(nation).text(phone).
		hundredths(g.between(-99_999, 999_999)).text(g.pick(segments)).text(g.cut(g.prose, 29, 116)).end()
}

// appendOrder makes the nth order, from 1, and its line items.
func (g *generator) appendOrder(row, items cells, n int64) (_, _ cells) {
	key := n/8*32 + n%8 // 8 of every 32 keys are used
	// A customer whose key is a multiple of 3 places no order.
	buyer := g.random.Int64N(g.customers - g.customers/3)
	day, count := g.between(0, lastOrderDay), g.between(1, 7)
	var total, open int64
	for number := range count {
		shipped := day + g.between(1, 121)
		if shipped > currentDay {
			open++
		}
		var charge int64
		items, charge = g.appendLineItem(items, key, number+1, day, shipped)
		total += charge
	}
	status := "P"
	switch open {
	case 0:
		status = "F"
	case count:
		status = "O"
	}
	return row.integer(key).integer(buyer+buyer/2+1).text(status).hundredths(total).text(g.dates[day]).text(g.pick(priorities)).
		numbered("Clerk#", g.between(1, g.clerks)).integer(0).text(g.cut(g.prose, 19, 78)).end(), items
}

// appendLineItem also returns the item's price after discount and tax, in cents.
func (g *generator) appendLineItem(row cells, order, number, ordered, shipped int64) (_ cells, charge int64) {
	part, quantity := g.between(1, g.parts), g.between(1, 50)
	supplier := (part+g.between(0, 3)*(g.suppliers/4+(part-1)/g.suppliers))%g.suppliers + 1
	price := quantity * (90_000 + part/10%20_001 + 100*(part%1000))
	discount, tax := g.between(0, 10), g.between(0, 8)
	committed, received := ordered+g.between(30, 90), shipped+g.between(1, 30)
	returned, status := "N", "O"
	if received <= currentDay {
		returned = g.pick(returnFlags)
	}
	if shipped <= currentDay {
		status = "F"
	}
	row = row.integer(order).integer(part).integer(supplier).integer(number).integer(quantity).
		hundredths(price).hundredths(discount).hundredths(tax).text(returned).text(status).
		text(g.dates[shipped]).text(g.dates[committed]).text(g.dates[received]).
		text(g.pick(instructions)).text(g.pick(shipModes)).text(g.cut(g.prose, 10, 43)).end()
	return row, price * (100 - discount) / 100 * (100 + tax) / 100
}
