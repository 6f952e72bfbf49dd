package power

import (
	"fmt"
	"testing"
)

func forEachProtocol(t *testing.T, test func(t *testing.T, protocol string)) {
	for _, protocol := range []string{"telnet", "ssh"} {
		t.Run(protocol, func(t *testing.T) { test(t, protocol) })
	}
}

func TestConsoleCountsEachOutletOfTheRunOnce(t *testing.T) {
	forEachProtocol(t, func(t *testing.T, protocol string) {
		for _, statusFirst := range []bool{false, true} {
			f := startConsole(t, protocol, statusFirst)
			wantWatts(t, once(t, f.meter(t, "1m", "a")), 101.5+102.5)
			m := f.meter(t, "1m", "a", "b", "c")
			for range 3 {
				wantWatts(t, once(t, m), 101.5+102.5+113.5+201.5)
			}
			if logins := f.logins.Load(); logins != 2 {
				t.Errorf("two meters logged in %d times", logins)
			}
		}
	})
}

func TestConsoleLeavesAGapAndReconnects(t *testing.T) {
	forEachProtocol(t, func(t *testing.T, protocol string) {
		f := startConsole(t, protocol, false)
		m := f.meter(t, "1m", "a")
		for fault, reason := range map[string]string{
			"hang up":               "waiting for the prompt",
			"omit":                  "no power for outlet 1:1",
			"E102: Parameter Error": "E102: Parameter Error",
			fmt.Sprintf("E100: %s with %s", testUser, testPassword): "E100: *** with ***",
		} {
			f.fault.Store(&fault)
			wantGap(t, once(t, m), reason)
			f.fault.Store(new(""))
			wantWatts(t, once(t, m), 204)
		}
		f.fault.Store(new("silent"))
		wantGap(t, once(t, f.meter(t, "100ms", "a")), "")
	})
}

func TestConsoleTriesAWrongPasswordOnce(t *testing.T) {
	forEachProtocol(t, func(t *testing.T, protocol string) {
		f := startConsole(t, protocol, false)
		t.Setenv("PDU_PASSWORD", "wrong horse")
		m := f.meter(t, "1m", "a")
		for range 3 {
			wantGap(t, once(t, m), errRefused.Error())
		}
		if logins := f.logins.Load(); logins != 1 {
			t.Errorf("there were %d logins", logins)
		}
	})
}

func TestConsoleKeepsThePasswordFromAnUnknownHost(t *testing.T) {
	f := startConsole(t, "ssh", false)
	f.trust(t, f.address, newHostKey(t))
	wantGap(t, once(t, f.meter(t, "1m", "a")), "key mismatch")
	f.trust(t, "another.invalid", newHostKey(t))
	wantGap(t, once(t, f.meter(t, "1m", "a")), "key is unknown")
	if f.logins.Load() != 0 {
		t.Error("the password was sent")
	}
}
