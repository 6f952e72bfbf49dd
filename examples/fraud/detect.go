package main

import (
	"slices"
	"time"

	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

// Payment is one use of a card.
type Payment struct {
	Card  string    `csv:",required"`
	At    time.Time `csv:"time"`
	Cents int64
}

// Rule is the most that a card may spend within some time. A change takes the
// place of the rule of its name, and one within no time turns that rule off.
type Rule struct {
	Name     string `csv:",required"`
	MaxCents int64
	Within   time.Duration
}

// Alert is a payment that broke a rule, with what the card had then spent.
type Alert struct {
	Rule       string
	Card       string
	At         time.Time `csv:"time"`
	SpentCents int64
}

// memory is how long a payment is kept, and so the furthest that a rule looks back.
const memory = 24 * time.Hour

// detect checks payments, which must have event time. The first rules are all read
// before any payment, and a change applies from when it arrives.
func detect(payments dataflow.DataStream[Payment], first dataflow.DataSet[Rule], changes dataflow.DataStream[Rule]) dataflow.DataStream[Alert] {
	d := detector{
		first:   op.NewBroadcastState("first rules", first, (*ruleBook).set),
		changed: op.NewBroadcastState("changed rules", changes, (*ruleBook).set),
		recent:  op.NewListState[Payment]("recent payments"),
	}
	byCard := op.KeyBy(payments, func(p Payment) string { return p.Card })
	return op.Process(byCard, op.Processor[string, Payment, Alert]{OnRecord: d.check, OnTimer: d.forget},
		op.Uses(d.first, d.changed, d.recent), op.InTimeOrder(), dataflow.Name("Detect"), dataflow.ID("detect"))
}

type ruleBook map[string]Rule

func (b *ruleBook) set(rule Rule) {
	if *b == nil {
		*b = ruleBook{}
	}
	(*b)[rule.Name] = rule
}

type detector struct {
	first, changed *op.BroadcastState[ruleBook]
	recent         *op.ListState[Payment]
}

func (d detector) check(c *op.Context[string, Alert], payment Payment) error {
	d.recent.Add(c, payment)
	c.SetTimer(payment.At.Add(memory))
	changed := d.changed.Get(c)
	for _, rule := range d.first.Get(c) {
		if _, replaced := changed[rule.Name]; !replaced {
			d.apply(c, rule, payment)
		}
	}
	for _, rule := range changed {
		d.apply(c, rule, payment)
	}
	return nil
}

func (d detector) apply(c *op.Context[string, Alert], rule Rule, payment Payment) {
	var spent int64
	for _, earlier := range d.recent.Get(c) {
		if age := payment.At.Sub(earlier.At); age >= 0 && age < rule.Within {
			spent += earlier.Cents
		}
	}
	if spent > rule.MaxCents {
		c.Emit(Alert{rule.Name, payment.Card, payment.At, spent})
	}
}

// forget drops old payments, so that a card no longer in use leaves no state.
func (d detector) forget(c *op.Context[string, Alert], timer op.Timer) error {
	expired := func(p Payment) bool { return timer.At.Sub(p.At.Truncate(time.Millisecond)) >= memory }
	d.recent.Set(c, slices.DeleteFunc(d.recent.Get(c), expired))
	return nil
}
