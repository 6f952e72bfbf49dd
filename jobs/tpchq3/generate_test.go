package tpchq3

import (
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
)

// rowsOf checks that every line of text has the form, and returns their cells.
func rowsOf(t *testing.T, text string, form ...string) (rows [][]string) {
	t.Helper()
	pattern := regexp.MustCompile(`^(` + strings.Join(form, `)\|(`) + `)\|\n$`)
	for line := range strings.Lines(text) {
		match := pattern.FindStringSubmatch(line)
		if match == nil {
			t.Fatalf("%q does not match %v", line, pattern)
		}
		rows = append(rows, match[1:])
	}
	return rows
}

func daysBetween(from, to string) int {
	a, _ := time.Parse(time.DateOnly, from)
	b, _ := time.Parse(time.DateOnly, to)
	return int(b.Sub(a) / (24 * time.Hour))
}

func TestGenerateKeepsTheRulesOfTPCH(t *testing.T) {
	const key, money, day, current = `[1-9]\d*`, `\d+\.\d\d`, `199[2-8]-\d\d-\d\d`, "1995-06-17"
	texts := generated(t, 1500)
	customers := rowsOf(t, texts[customerTable.file].String(),
		key, `Customer#\d{9}`, `[^|]{10,40}`, `1?\d|2[0-4]`, `\d\d-\d{3}-\d{3}-\d{4}`, `-?`+money, `[A-Z]+`, `[^|]{29,116}`)
	orders := rowsOf(t, texts[orderTable.file].String(), key, key, `[FOP]`, money, day, `[1-5]-[A-Z ]+`, `Clerk#\d{9}`, `0`, `[^|]{19,78}`)
	items := rowsOf(t, texts[lineItemTable.file].String(), key, key, key, `[1-7]`, `[1-4]?\d|50`, money, `0\.0\d|0\.10`, `0\.0[0-8]`,
		`[RAN]`, `[FO]`, day, day, day, `[A-Z ]+`, `[A-Z ]+`, `[^|]{10,43}`)
	ordered, buyers := map[string]string{}, map[int]bool{}
	for _, o := range orders {
		id, _ := strconv.Atoi(o[0])
		buyer, _ := strconv.Atoi(o[1])
		if id%32 >= 8 || buyer%3 == 0 || buyer > len(customers) || o[4] > "1998-08-02" {
			t.Fatalf("order %q", o)
		}
		ordered[o[0]], buyers[buyer] = o[4], true
	}
	if len(customers) != 150 || len(buyers) != 100 || len(ordered) != 1500 || len(items) < 5700 || len(items) > 6300 {
		t.Errorf("%d customers, %d of whom place %d orders of %d items", len(customers), len(buyers), len(ordered), len(items))
	}
	for _, l := range items {
		shipped, committed, received := daysBetween(ordered[l[0]], l[10]), daysBetween(ordered[l[0]], l[11]), daysBetween(l[10], l[12])
		if shipped < 1 || shipped > 121 || committed < 30 || committed > 90 || received < 1 || received > 30 ||
			(l[8] == "N") != (l[12] > current) || (l[9] == "O") != (l[10] > current) {
			t.Fatalf("line item %q of an order of %s", l, ordered[l[0]])
		}
	}
}
