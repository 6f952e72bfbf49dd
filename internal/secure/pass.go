package secure

import (
	"crypto/hmac"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// PassKind is what a pass is good for, and for how long. A pass stands in for
// the token in a browser, and tells nothing of it.
type PassKind struct {
	name string
	life time.Duration
}

var (
	// Ticket is in a link, which may linger in a terminal or a log. It is only good for getting a Session.
	Ticket = PassKind{"ticket", 10 * time.Minute}
	// Session is good for the REST API.
	Session = PassKind{"session", 12 * time.Hour}
)

// Pass returns a new one.
func (t Token) Pass(kind PassKind, now time.Time) (pass string, expires time.Time) {
	expires = now.Add(kind.life).Truncate(time.Second).UTC()
	return t.passUntil(kind, expires.Unix()), expires
}

func (t Token) passUntil(kind PassKind, expires int64) string {
	return fmt.Sprintf("%d.%x", expires, t.Sign(fmt.Sprint("pass ", kind.name, " ", expires))[:16])
}

// AdmitsPass reports whether an Authorization header has a pass of that kind that has not expired.
func (t Token) AdmitsPass(header string, kind PassKind, now time.Time) bool {
	given := strings.TrimPrefix(header, "Bearer ")
	until, _, _ := strings.Cut(given, ".")
	expires, err := strconv.ParseInt(until, 10, 64)
	return err == nil && now.Unix() < expires && hmac.Equal([]byte(given), []byte(t.passUntil(kind, expires)))
}

// Link is the address of a dashboard with a Ticket, which a browser keeps from the server's logs.
func (t Token) Link(url string) string {
	ticket, _ := t.Pass(Ticket, time.Now())
	return url + "/#ticket=" + ticket
}
