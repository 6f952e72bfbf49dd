package nexmark

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strconv"
)

// event is one of three things. Its times are milliseconds since 1970, and its prices cents.
type event struct {
	Person  *person  `json:"person,omitempty"`
	Auction *auction `json:"auction,omitempty"`
	Bid     bid      `json:"bid,omitzero"`
}

type person struct {
	ID         int64  `json:"id"`
	Name       string `json:"name"`
	Email      string `json:"email"`
	CreditCard string `json:"credit_card"`
	City       string `json:"city"`
	State      string `json:"state"`
	At         int64  `json:"date_time"`
	Extra      string `json:"extra"`
}

type auction struct {
	ID          int64  `json:"id"`
	Item        string `json:"item_name"`
	Description string `json:"description"`
	InitialBid  int64  `json:"initial_bid"`
	Reserve     int64  `json:"reserve"`
	At          int64  `json:"date_time"`
	Expires     int64  `json:"expires"`
	Seller      int64  `json:"seller"`
	Category    int64  `json:"category"`
	Extra       string `json:"extra"`
}

type bid struct {
	Auction int64  `json:"auction"`
	Bidder  int64  `json:"bidder"`
	Price   int64  `json:"price"`
	At      int64  `json:"date_time"`
	Extra   string `json:"extra"`
}

// lastTime is the end of the year 9999.
const lastTime = 253_402_300_799_999

// needed is the keys of each kind of event that some query reads.
var needed = map[string][]string{
	"person":  {"id", "name", "city", "state", "date_time"},
	"auction": {"id", "seller", "category", "date_time", "expires"},
	"bid":     {"auction", "bidder", "price", "date_time"},
}

// UnmarshalJSON refuses an event that lacks one of those.
func (e *event) UnmarshalJSON(text []byte) error {
	var kinds map[string]map[string]*json.RawMessage
	if json.Unmarshal(text, &kinds) != nil || len(kinds) != 1 {
		return errors.New("an event must be an object with one key, whose value is an object")
	}
	for kind, given := range kinds {
		if needed[kind] == nil {
			return fmt.Errorf("an event is a person, an auction or a bid, not %q", kind)
		}
		for _, key := range needed[kind] {
			if given[key] == nil {
				return fmt.Errorf("the %s has no %s", kind, key)
			}
			isTime := key == "date_time" || key == "expires"
			if millis, err := strconv.ParseInt(string(*given[key]), 10, 64); isTime && (err != nil || millis < 0 || millis > lastTime) {
				return fmt.Errorf("the %s of the %s must be milliseconds since 1970, not %.48s", key, kind, *given[key])
			}
		}
	}
	type unchecked event
	*e = event{}
	err := json.Unmarshal(text, (*unchecked)(e))
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Type.Kind() == reflect.String {
		return fmt.Errorf("%s must be a string", wrong.Field)
	} else if ok {
		return fmt.Errorf("%s must be a whole number", wrong.Field)
	}
	return err
}

func (e *event) isBid() bool { return e.Person == nil && e.Auction == nil }
