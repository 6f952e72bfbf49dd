package cell

const isoLength = len("2006-01-02T15:04:05")

// A cachedDay is the last date that parseISO saw: neighbouring rows mostly
// share it.
type cachedDay struct {
	head, tail uint64 // the overlapping words at bytes 0 and 2
	second     int64
	known      bool
}

// parseISO is the fast path for the full form of RFC 3339, with T or a blank,
// and with or without an offset. It leaves other spellings, and the reasons
// for refusing any, to calendarText.
func (p *TimeParser) parseISO(s string) (second, nanos int64, ok bool) {
	_ = s[isoLength-1]
	if head, tail := word(s), word(s[2:]); head != p.day.head || tail != p.day.tail || !p.day.known {
		century := pair(s)
		year, month, day, ok := threePairs(tail, '-')
		year += 100 * century
		if !ok || century < 0 || !isDate(year, month, day) {
			return 0, 0, false
		}
		p.day = cachedDay{head, tail, epochDay(year, month, day) * secondsPerDay, true}
	}
	hour, minute, sec, ok := threePairs(word(s[11:]), ':')
	if !ok || hour > 23 || minute > 59 || sec > 59 || s[10] != 'T' && s[10] != ' ' {
		return 0, 0, false
	}
	second = p.day.second + int64(hour*3600+minute*60+sec)

	if s = s[isoLength:]; s != "" && s[0] == '.' {
		if nanos, s, ok = cutFraction(s[1:]); !ok {
			return 0, 0, false
		}
	}

	switch {
	case s == "Z", s == "" && p.Zone == nil:
		return second, nanos, true
	case s == "":
		second, err := p.fromWall(second)
		return second, nanos, err == nil
	case len(s) == len("+01:00") && s[3] == ':':
		hours, minutes := pair(s[1:]), pair(s[4:])
		offset := int64(hours*3600+minutes*60) * (1 - 2*int64(minusBit(s[0])))
		return second - offset, nanos, (s[0] == '+' || s[0] == '-') && uint(hours) < 24 && uint(minutes) < 60
	}
	return 0, 0, false
}

// pair returns the value of the two digits that s starts with, or -1.
func pair(s string) int {
	if !isDigit(s[0]) || !isDigit(s[1]) {
		return -1
	}
	return int(s[0]-'0')*10 + int(s[1]-'0')
}

// threePairs reads a word of the form 12:34:56.
func threePairs(w uint64, separator uint64) (a, b, c int, ok bool) {
	const digitBytes = 0xffff00ffff00ffff
	// Digits become their values, and the right separator becomes zero.
	w ^= zeros&digitBytes | separator<<16 | separator<<40
	ok = allUnderTen(w) && w&^digitBytes == 0
	w = w*10 + w>>8
	return int(byte(w)), int(byte(w >> 24)), int(byte(w >> 48)), ok
}
