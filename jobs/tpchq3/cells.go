package tpchq3

import "strconv"

// cells is the text of rows as dbgen writes them, with a bar after every cell.
type cells []byte

func (c cells) text(s string) cells { return append(append(c, s...), '|') }

func (c cells) integer(n int64) cells { return append(strconv.AppendInt(c, n, 10), '|') }

func (c cells) hundredths(n int64) cells {
	if n < 0 {
		c, n = append(c, '-'), -n
	}
	return append(strconv.AppendInt(c, n/100, 10), '.', byte('0'+n/10%10), byte('0'+n%10), '|')
}

// numbered is a name such as Clerk#000000042.
func (c cells) numbered(prefix string, n int64) cells {
	c = append(c, prefix...)
	for place := int64(100_000_000); place > max(n, 1); place /= 10 {
		c = append(c, '0')
	}
	return c.integer(n)
}

func (c cells) end() cells { return append(c, '\n') }
