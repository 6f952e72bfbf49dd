package power

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/gosnmp/gosnmp"
)

// Columns of APC's rPDU2OutletMeteredStatus table. Its energy column is too coarse, at 360 kJ a step.
const (
	outletTable  = ".1.3.6.1.4.1.318.1.1.26.9.4.3.1"
	moduleColumn = outletTable + ".2"
	numberColumn = outletTable + ".4"
	powerColumn  = outletTable + ".7"
)

// valuesPerReply keeps a reply within one Ethernet frame.
const valuesPerReply = 24

var (
	authProtocols = map[string]gosnmp.SnmpV3AuthProtocol{
		"md5": gosnmp.MD5, "sha": gosnmp.SHA, "sha256": gosnmp.SHA256, "sha512": gosnmp.SHA512,
	}
	privacyProtocols = map[string]gosnmp.SnmpV3PrivProtocol{
		"des": gosnmp.DES, "aes": gosnmp.AES, "aes256": gosnmp.AES256, "aes256c": gosnmp.AES256C,
	}
)

func (c Config) auth() string    { return cmp.Or(c.Auth, "sha") }
func (c Config) privacy() string { return cmp.Or(c.Privacy, "aes") }

func checkSNMP(c Config, hosts []string) error {
	err := cmp.Or(checkPDU(c, hosts), checkChoice("auth", c.auth(), authProtocols), checkChoice("privacy", c.privacy(), privacyProtocols))
	if err == nil && (c.Privacy != "" || c.PrivacyPasswordEnv != "") {
		err = checkVariable("privacy-password-env", c.PrivacyPasswordEnv)
	}
	return err
}

type snmpSession struct {
	client *gosnmp.GoSNMP
	// powerOIDs are those of the outlets, in the same order.
	outlets   []outlet
	powerOIDs []string
}

func snmpDialer(c Config, outlets []outlet) dialer {
	return func(ctx context.Context) (source, error) {
		s := &snmpSession{client: newSNMPClient(ctx, c), outlets: outlets}
		if err := s.client.Connect(); err != nil {
			return nil, err
		}
		if err := s.findOutlets(ctx); err != nil {
			s.close()
			return nil, err
		}
		return s, nil
	}
}

func newSNMPClient(ctx context.Context, c Config) *gosnmp.GoSNMP {
	const tries = 3 // a datagram may be lost
	level, user := gosnmp.AuthNoPriv, &gosnmp.UsmSecurityParameters{
		UserName: os.Getenv(c.UserEnv), AuthenticationProtocol: authProtocols[c.auth()], AuthenticationPassphrase: os.Getenv(c.PasswordEnv),
		PrivacyProtocol: gosnmp.NoPriv,
	}
	if c.PrivacyPasswordEnv != "" {
		level, user.PrivacyProtocol, user.PrivacyPassphrase = gosnmp.AuthPriv, privacyProtocols[c.privacy()], os.Getenv(c.PrivacyPasswordEnv)
	}
	host, port := c.endpoint(161)
	return &gosnmp.GoSNMP{
		Context: ctx, Target: host, Port: port, Timeout: c.timeout() / tries, Retries: tries - 1, MaxRepetitions: valuesPerReply,
		Version: gosnmp.Version3, SecurityModel: gosnmp.UserSecurityModel, MsgFlags: level, SecurityParameters: user,
	}
}

// findOutlets looks up the outlets' rows, whose indexes run on from one chained unit to the next.
func (s *snmpSession) findOutlets(ctx context.Context) error {
	modules, err := s.column(ctx, moduleColumn)
	if err != nil {
		return err
	}
	numbers, err := s.column(ctx, numberColumn)
	if err != nil {
		return err
	}
	indexes := map[outlet]string{}
	for index, number := range numbers {
		indexes[outlet{modules[index], number}] = index
	}
	for _, o := range s.outlets {
		if indexes[o] == "" {
			return fmt.Errorf("outlet %v is not among the %d metered outlets that the PDU shows", o, len(indexes))
		}
		s.powerOIDs = append(s.powerOIDs, powerColumn+indexes[o])
	}
	return nil
}

// column returns a column's values by index, with its leading dot.
func (s *snmpSession) column(ctx context.Context, oid string) (map[string]int, error) {
	s.client.Context = ctx
	values := map[string]int{}
	err := s.client.BulkWalk(oid, func(cell gosnmp.SnmpPDU) error {
		if value, ok := integerOf(cell); ok {
			values[strings.TrimPrefix(cell.Name, oid)] = value
		}
		return nil
	})
	switch {
	case err == nil:
		return values, nil
	// An agent cannot sign a refusal, so the library mostly discards it, with an error that has no type.
	case strings.Contains(err.Error(), "not authentic"), errors.Is(err, gosnmp.ErrUnknownUsername), errors.Is(err, gosnmp.ErrWrongDigest):
		return nil, errRefused
	}
	return nil, fmt.Errorf("listing the PDU's outlets: %w", err)
}

func (s *snmpSession) watts(ctx context.Context) (total float64, err error) {
	s.client.Context = ctx
	watts := map[string]int{}
	for oids := range slices.Chunk(s.powerOIDs, valuesPerReply) {
		reply, err := s.client.Get(oids)
		if err != nil {
			return 0, fmt.Errorf("reading the PDU's outlets: %w", err)
		}
		for _, cell := range reply.Variables {
			if value, ok := integerOf(cell); ok && value >= 0 { // -1 is for an outlet without a meter
				watts[cell.Name] = value
			}
		}
	}
	for i, oid := range s.powerOIDs {
		value, ok := watts[oid]
		if !ok {
			return 0, fmt.Errorf("the PDU gives no power for outlet %v", s.outlets[i])
		}
		total += float64(value)
	}
	return total, nil
}

func (s *snmpSession) close() { _ = s.client.Close() }

func integerOf(cell gosnmp.SnmpPDU) (int, bool) {
	return int(gosnmp.ToBigInt(cell.Value).Int64()), cell.Type == gosnmp.Integer || cell.Type == gosnmp.Gauge32
}
