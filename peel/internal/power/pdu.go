package power

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"
)

// outlet is a socket of a PDU. Chained units are modules, and both count from 1.
type outlet struct{ module, number int }

func (o outlet) String() string { return fmt.Sprintf("%d:%d", o.module, o.number) }

func parseOutlet(text string) (o outlet, ok bool) {
	module, number, chained := strings.Cut(text, ":")
	if !chained {
		module, number = "1", text
	}
	var badModule, badNumber error
	o.module, badModule = strconv.Atoi(module)
	o.number, badNumber = strconv.Atoi(number)
	return o, badModule == nil && badNumber == nil && o.module > 0 && o.number > 0
}

// outletsOf returns each outlet of some checked hosts once, in order.
func (c Config) outletsOf(hosts []string) (outlets []outlet) {
	for _, host := range hosts {
		for _, text := range c.Outlets[host] {
			o, _ := parseOutlet(text)
			outlets = append(outlets, o)
		}
	}
	slices.SortFunc(outlets, func(a, b outlet) int { return cmp.Or(a.module-b.module, a.number-b.number) })
	return slices.Compact(outlets)
}

// endpoint splits the address, which may lack a port. The host is "" if it is malformed.
func (c Config) endpoint(defaultPort uint16) (host string, port uint16) {
	host, digits, err := net.SplitHostPort(c.Address)
	if err != nil {
		host, digits = strings.Trim(c.Address, "[]"), strconv.Itoa(int(defaultPort))
	}
	number, err := strconv.ParseUint(digits, 10, 16)
	if err != nil || number == 0 || strings.ContainsAny(host, "/@ ") {
		return "", 0
	}
	return host, uint16(number)
}

func checkPDU(c Config, hosts []string) error {
	if host, _ := c.endpoint(1); host == "" {
		return errors.New("address must be the PDU's, as HOST or HOST:PORT")
	}
	for _, host := range slices.Sorted(maps.Keys(c.Outlets)) {
		for _, text := range c.Outlets[host] {
			if _, ok := parseOutlet(text); !ok {
				return fmt.Errorf("outlet %q of host %s must be NUMBER or MODULE:NUMBER, counting from 1", text, host)
			}
		}
	}
	for _, host := range hosts {
		if len(c.Outlets[host]) == 0 {
			return fmt.Errorf("host %s has no entry in outlets", host)
		}
	}
	return cmp.Or(checkVariable("user-env", c.UserEnv), checkVariable("password-env", c.PasswordEnv))
}

// A dialer starts a session with a PDU, which is of no use after an error.
type dialer func(ctx context.Context) (source, error)

var errRefused = errors.New("the PDU refused the user name or the password")

// pdu is a source that replaces a session which has failed.
type pdu struct {
	dial    dialer
	session source
	// A refused login is not repeated: that could lock the account.
	refused bool
}

func connectPDU(ctx context.Context, dial dialer) *pdu {
	p := &pdu{dial: dial}
	_ = p.connect(ctx) // the samples will say what is wrong
	return p
}

func (p *pdu) connect(ctx context.Context) error {
	if p.refused {
		return errRefused
	}
	session, err := p.dial(ctx)
	if err == nil {
		p.session = session
	}
	p.refused = errors.Is(err, errRefused)
	return err
}

func (p *pdu) watts(ctx context.Context) (float64, error) {
	if p.session == nil {
		if err := p.connect(ctx); err != nil {
			return 0, err
		}
	}
	watts, err := p.session.watts(ctx)
	if err != nil {
		p.close()
	}
	return watts, err
}

func (p *pdu) close() {
	if p.session != nil {
		p.session.close()
		p.session = nil
	}
}
