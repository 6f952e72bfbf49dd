package power

import (
	"strings"
	"testing"
)

const (
	testUser     = "reader7"
	testPassword = "correct horse"
	testLogin    = "user-env: PDU_USER, password-env: PDU_PASSWORD, "
)

func setLogin(t *testing.T) {
	t.Setenv("PDU_USER", testUser)
	t.Setenv("PDU_PASSWORD", testPassword)
}

func TestCheck(t *testing.T) {
	setLogin(t)
	t.Setenv("PDU_UNSET", "")
	const (
		outlets = "outlets: {a: [1], b: [2:1, 3]}, "
		pdu     = "address: 127.0.0.1, " + testLogin + outlets
	)
	for settings, want := range map[string]string{
		pdu + "kind: snmp": "",
		pdu + "kind: snmp, privacy-password-env: PDU_PASSWORD": "",
		pdu + "kind: console, protocol: telnet, timeout: 2s":   "",
		"kind: rapl":                        "",
		"kind: command, command: [./watts]": "",
		"kind: model, idle-watts: 5, hosts: {a: {peak-watts: 9}, b: {peak-watts: 8}}": "",

		"":                          "must be one of command, console, model, rapl, snmp",
		"kind: rapl, idle-watts: 3": "idle-watts is a setting of model meters",
		"kind: rapl, root: sys":     "absolute",
		"kind: rapl, timeout: -1s":  "negative",
		"kind: command":             "must be a list",
		"kind: command, command: [no-such-meter]":                       "not found",
		"kind: model, hosts: {a: {idle-watts: 1, peak-watts: 2}}":       "host b needs",
		"kind: model, idle-watts: 9, peak-watts: 8":                     "host a needs",
		"kind: model, idle-watts: .nan, peak-watts: 8":                  "host a needs",
		pdu + "kind: snmp, protocol: ssh":                               "protocol is a setting of console",
		pdu + "kind: snmp, auth: crc":                                   "must be one of md5",
		pdu + "kind: snmp, privacy: aes":                                "privacy-password-env must name",
		pdu + "kind: snmp, privacy-password-env: PDU_UNSET":             "PDU_UNSET, which is not set",
		pdu + "kind: snmp, privacy-password-env: " + testPassword:       "must name",
		pdu + "kind: console, protocol: rsh":                            "ssh, telnet",
		pdu + "kind: console, protocol: telnet, known-hosts: keys":      "for ssh",
		testLogin + outlets + "kind: snmp":                              "address must be",
		testLogin + outlets + "kind: snmp, address: 127.0.0.1:99999":    "address must be",
		testLogin + "kind: snmp, address: 127.0.0.1, outlets: {a: [1]}": "host b has no entry",
		testLogin + "kind: snmp, address: 127.0.0.1, outlets: {a: [0]}": `outlet "0" of host a`,
	} {
		err := decode(t, settings).Check([]string{"a", "b"})
		if (err == nil) != (want == "") || err != nil && (!strings.Contains(err.Error(), want) || strings.Contains(err.Error(), testPassword)) {
			t.Errorf("%s: got %v, want %q", settings, err, want)
		}
	}
}
