package ipc

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"fmt"

	"github.com/sluice-engine/sluice/internal/hadoop/wire"
)

const saslSuccess, saslNegotiate, saslInitiate = 0, 1, 2

// authenticate proves that this side has the token's password, and checks that the server has.
func (c *Conn) authenticate(token Token) error {
	offers, err := c.saslStep(wire.Builder{}.Int(2, saslNegotiate))
	if err != nil {
		return err
	}
	offer, err := tokenOffer(offers)
	if err != nil {
		return err
	}
	protocol, server := offer.Text(3), offer.Text(4)
	response, proof, err := digest{
		user:     base64.StdEncoding.EncodeToString(token.Identifier),
		password: base64.StdEncoding.EncodeToString(token.Password),
		uri:      protocol + "/" + server,
		cnonce:   rand.Text(),
	}.answer(offer.Text(5))
	if err != nil {
		return err
	}
	// The server compares this with its offer, down to the presence of the empty protocol.
	chosen := wire.Builder{}.Text(1, offer.Text(1)).Text(2, offer.Text(2)).Text(3, protocol).Text(4, server)
	outcome, err := c.saslStep(wire.Builder{}.Int(2, saslInitiate).Text(3, response).Bytes(4, chosen))
	if err != nil {
		return err
	}
	if outcome.IntOr(2, -1) != saslSuccess || directives(outcome.Text(3))["rspauth"] != proof {
		return cmp.Or(outcome.Err(), fmt.Errorf("%w: the server did not prove that it knows the token", ErrAuthentication))
	}
	return nil
}

func (c *Conn) saslStep(message []byte) (wire.Message, error) {
	reply, err := c.exchange(saslCall, nil, message)
	return wire.Read(reply), err
}

func tokenOffer(offers wire.Message) (wire.Message, error) {
	err := fmt.Errorf("%w: the server takes no token by DIGEST-MD5", ErrAuthentication)
	for offer := range offers.Children(4) {
		if method := offer.Text(1); method == "TOKEN" && offer.Text(2) == "DIGEST-MD5" {
			return offer, offers.Err()
		} else if method == "KERBEROS" {
			err = kerberosError()
		}
	}
	return offers, cmp.Or(offers.Err(), err)
}
