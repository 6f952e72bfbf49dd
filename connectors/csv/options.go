package csv

import (
	"errors"
	"flag"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/sluice-engine/sluice/connectors/internal/naming"
	"github.com/sluice-engine/sluice/internal/cell"
)

// An Option states something that would otherwise be worked out from each file,
// or left at its default. Of two options that disagree, the later one holds.
type Option func(*settings)

type settings struct {
	reading, writing style
	zone             *time.Location
	epoch            cell.Epoch
	verbatim         bool
	ignore           []string // as naming.Key gives them
	width            int
	oneWidth         bool
	checkRow         func([]float64) (int, error)
	columns          []string // of a file with no header
	leading          bool
	lines            lineRules
	err              error
}

// lineRules are what the user has said of a file's lines.
type lineRules struct {
	single   bool // every line end ends a row
	comments bool // any row that starts with # is a comment
}

// A style is what the user has said of a file. Zero values are unsaid.
type style struct {
	separator string
	mark      decimalMark
	order     cell.DateOrder
	header    presence
}

type presence uint8

const (
	unsaid presence = iota
	present
	absent
)

func newSettings(options []Option) settings {
	var s settings
	for _, option := range options {
		option(&s)
	}
	return s
}

// usualSeparator is the one to write, and to assume where a file shows none.
func (s style) usualSeparator() string {
	switch {
	case s.separator != "":
		return s.separator
	case s.mark == markComma:
		return ";"
	}
	return ","
}

func bothWays(set func(*style)) Option {
	return func(s *settings) {
		set(&s.reading)
		set(&s.writing)
	}
}

// Separator sets the character between cells, which is a tab, punctuation or a
// symbol. A space stands for any run of spaces and tabs.
func Separator(r rune) Option {
	if err := checkSeparator(r); err != nil {
		return func(s *settings) { s.err = fmt.Errorf("csv: %w", err) }
	}
	return bothWays(func(s *style) { s.separator = string(r) })
}

func checkSeparator(r rune) error {
	control := r > 0 && r < ' ' && r != '\r' && r != '\n'
	visible := (unicode.IsPunct(r) || unicode.IsSymbol(r)) && !strings.ContainsRune("\"'#.+-\uFFFD", r)
	if !control && !visible && r != ' ' {
		return fmt.Errorf("%q cannot separate cells", r)
	}
	return nil
}

// DecimalComma says that numbers are spelled as in 1.234,5. Files are then
// written with semicolons, unless [Separator] says otherwise.
func DecimalComma() Option { return bothWays(func(s *style) { s.mark = markComma }) }

// DecimalPoint says that numbers are spelled as in 1,234.5.
func DecimalPoint() Option { return bothWays(func(s *style) { s.mark = markPoint }) }

// DayFirst reads 03/04/2020 as the 3rd of April.
func DayFirst() Option { return func(s *settings) { s.reading.order = cell.DayFirst } }

// MonthFirst reads 03/04/2020 as the 4th of March.
func MonthFirst() Option { return func(s *settings) { s.reading.order = cell.MonthFirst } }

// Zone sets the time zone of times that are read without an offset. The default
// is UTC.
func Zone(zone *time.Location) Option { return func(s *settings) { s.zone = zone } }

// Epoch says that times which are numbers count this unit from 1970: [time.Second],
// [time.Millisecond], [time.Microsecond] or [time.Nanosecond]. With 0 they are
// dates, as 20240131 or 20240131101500. By default they are milliseconds, and a
// file is refused if its first times look like something else.
func Epoch(unit time.Duration) Option {
	epoch, known := map[time.Duration]cell.Epoch{
		time.Second: cell.Seconds, time.Millisecond: cell.Millis, time.Microsecond: cell.Micros, time.Nanosecond: cell.Nanos, 0: cell.NoEpoch,
	}[unit]
	return func(s *settings) {
		if s.epoch = epoch; !known {
			s.err = fmt.Errorf("csv: the unit of epoch times must be a second, millisecond, microsecond or nanosecond, not %v", unit)
		}
	}
}

// Header says whether files have a row of column names. Without one, the columns
// are the fields in order.
func Header(has bool) Option {
	header := absent
	if has {
		header = present
	}
	return bothWays(func(s *style) { s.header = header })
}

// Verbatim turns off the precautions for spreadsheets. By default, text that one
// would run, such as =A1, is written behind an apostrophe, which is removed on
// reading; and a last row labelled Total is an error.
func Verbatim() Option { return func(s *settings) { s.verbatim = true } }

// Columns names the cells of a row in files that have no header, so that [Of] can
// pick its fields from among them. The other cells are not converted. For [Rows]
// they are the columns that are read and written.
func Columns(names ...string) Option {
	return func(s *settings) { s.columns = append([]string{}, names...) }
}

// Leading lets [Of] take its fields from the first cells of wider rows in files
// that have no header. It also accepts a header with names that it does not know,
// if there is just one for each field.
func Leading() Option { return func(s *settings) { s.leading = true } }

// Comments makes [Of] pass over every line that starts with #, and not only
// those above the first row. A spreadsheet's error, such as #N/A, is no comment.
func Comments() Option { return func(s *settings) { s.lines.comments = true } }

// SingleLine says that no cell of the input holds a line end, so that a quote
// left open makes just its line malformed. A file is then split without being
// read first.
func SingleLine() Option { return func(s *settings) { s.lines.single = true } }

// Ignore makes [Numbers] leave out the columns that a header gives these names.
func Ignore(names ...string) Option {
	return func(s *settings) {
		for _, name := range names {
			s.ignore = append(s.ignore, naming.Key(name))
		}
	}
}

// Width makes [Numbers] refuse each row that does not give n numbers.
func Width(n int) Option {
	return func(s *settings) {
		if s.width = n; n < 1 || n > maxColumns {
			s.err = fmt.Errorf("csv: a width must be from 1 to %d, not %d", maxColumns, n)
		}
	}
}

// forNumbers reports whether any option is given that only Numbers takes.
func (s settings) forNumbers() bool {
	return s.ignore != nil || s.width != 0 || s.oneWidth || s.checkRow != nil
}

// OneWidth makes [Numbers] fail on a file whose rows are wider or narrower than
// those of another that it has read in the same process, and name both.
func OneWidth() Option { return func(s *settings) { s.oneWidth = true } }

// CheckRows makes [Numbers] take a row for malformed if check returns an error,
// with the index in row of the number at fault. It may be called more than once
// for a row, and from many goroutines, and must not keep or change the row.
func CheckRows(check func(row []float64) (index int, err error)) Option {
	return func(s *settings) { s.checkRow = check }
}

// Flags defines --separator, --decimal, --date-order, --epoch, --header and
// --verbatim on fs. The option that it returns applies whichever of them were
// given, so pass it to a format after fs has been parsed. All but
// --verbatim describe input, and leave what is written as it is.
func Flags(fs *flag.FlagSet) Option {
	var given []Option
	choice := func(name, usage, expected string, options map[string]Option) {
		fs.Func(name, usage, func(value string) error {
			option, ok := options[strings.ToLower(value)]
			if !ok {
				return errors.New("expected " + expected)
			}
			given = append(given, option)
			return nil
		})
	}
	fs.Func("separator", "the `character` between cells of CSV input, or tab or space (default: as found in each file)",
		func(value string) error {
			r, err := parseSeparator(value)
			given = append(given, Separator(r))
			return err
		})
	choice("decimal", "the decimal `mark` of CSV input: point or comma (default: as found in each file)", "point or comma",
		map[string]Option{"point": DecimalPoint(), ".": DecimalPoint(), "comma": DecimalComma(), ",": DecimalComma()})
	choice("date-order", "the `order` of dates such as 03/04/2020: dmy or mdy (default: as found in each file)", "dmy or mdy",
		map[string]Option{"dmy": DayFirst(), "mdy": MonthFirst()})
	choice("epoch", "the `unit` of times that are numbers: s, ms, us, ns, or none for dates such as 20240131 (default ms)", "s, ms, us, ns or none",
		map[string]Option{"s": Epoch(time.Second), "ms": Epoch(time.Millisecond), "us": Epoch(time.Microsecond), "ns": Epoch(time.Nanosecond), "none": Epoch(0)})
	choice("header", "`whether` CSV input has a row of column names: auto, yes or no (default auto)", "auto, yes or no",
		map[string]Option{"yes": Header(true), "no": Header(false), "auto": func(s *settings) { s.reading.header = unsaid }})
	fs.BoolFunc("verbatim", "take CSV cells as they are: no apostrophe before text such as =A1, no check for a spreadsheet's totals",
		func(value string) error {
			on, err := strconv.ParseBool(value)
			given = append(given, func(s *settings) { s.verbatim = on })
			return err
		})
	return func(s *settings) {
		writing := s.writing
		for _, option := range given {
			option(s)
		}
		s.writing = writing
	}
}

var separatorNames = map[string]rune{"comma": ',', "semicolon": ';', "pipe": '|', "tab": '\t', `\t`: '\t', "space": ' '}

func parseSeparator(value string) (rune, error) {
	if r, ok := separatorNames[strings.ToLower(value)]; ok {
		return r, nil
	}
	r, size := utf8.DecodeRuneInString(value)
	if value == "" || size != len(value) {
		return r, errors.New("expected one character, or comma, semicolon, pipe, tab or space")
	}
	return r, checkSeparator(r)
}
