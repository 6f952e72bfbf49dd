package sizing

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
)

// These are spelled alike in flags and in cells, and their bounds keep the model's products finite.
type (
	size      int64
	coreCount int
	money     float64
)

var thousandsOrDecimals = regexp.MustCompile(`^[1-9]\d{0,2},\d{3}(\D|$)`)

func (s *size) UnmarshalText(text []byte) error {
	spelled := strings.Join(strings.Fields(string(text)), "")
	if thousandsOrDecimals.MatchString(spelled) {
		return errors.New("the comma may mark thousands or decimals: leave it out, or write a point")
	}
	bytes, err := humanize.ParseBytes(strings.Replace(spelled, ",", ".", 1))
	// A bare 16 is hardly meant as bytes, and GB and GiB are both likely.
	if err != nil || bytes > 1<<60 || bytes > 0 && !strings.ContainsFunc(spelled, unicode.IsLetter) {
		return errors.New("expected a size with its unit, as in 512MiB or 16GB")
	}
	*s = size(bytes)
	return nil
}

// String uses the decimal units if the size is round in those, as it then was most likely given in them.
func (s size) String() string {
	base, units := 1024.0, []string{"B", "KiB", "MiB", "GiB", "TiB"}
	if s%1e6 == 0 && s%(1<<20) != 0 || s%1e9 == 0 && s%(1<<30) != 0 {
		base, units = 1000, []string{"B", "kB", "MB", "GB", "TB"}
	}
	value := float64(s)
	for value >= base && len(units) > 1 {
		value, units = value/base, units[1:]
	}
	return humanize.Ftoa(math.Round(value*100)/100) + " " + units[0]
}

func (c *coreCount) UnmarshalText(text []byte) error {
	n, err := strconv.Atoi(string(text))
	if err != nil || n < 1 || n > 1e6 {
		return errors.New("expected a whole number of cores, from 1 to a million")
	}
	*c = coreCount(n)
	return nil
}

func (m *money) UnmarshalText(text []byte) error {
	digits := strings.TrimFunc(string(text), func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("$€£", r) })
	amount, err := strconv.ParseFloat(strings.Replace(digits, ",", ".", 1), 64)
	if err != nil || !(amount > 0 && amount < 1e15) {
		return errors.New("expected an amount above 0, as in 0.25")
	}
	*m = money(amount)
	return nil
}

func spellTime(seconds float64) string {
	precision := time.Second
	switch {
	case seconds > 1e9: // near the end of a Duration's range
		return fmt.Sprintf("%.3g years", seconds/(365.25*24*3600))
	case seconds < 1:
		precision = time.Microsecond
	case seconds < 60:
		precision = 10 * time.Millisecond
	}
	spelled := time.Duration(seconds * float64(time.Second)).Round(precision).String()
	if strings.HasSuffix(spelled, "m0s") {
		return strings.Replace(strings.TrimSuffix(spelled, "0s"), "h0m", "h", 1)
	}
	return spelled
}

// spellCost gives cents, or three digits of an amount below 1.
func spellCost(cost float64) string {
	if cost < 1 {
		return fmt.Sprintf("%#.3g", cost)
	}
	return fmt.Sprintf("%.2f", cost)
}
