//go:build services

package power

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/sluice-engine/sluice/internal/services"
)

const testPrivacyPassword = "battery staple"

// agent is net-snmp's, as two chained PDUs of 24 outlets. Outlet N of module M draws 100M + N watts,
// except that 2:24 has no meter.
type agent struct {
	address, folder string
	kill            func()
}

func startAgent(t *testing.T) *agent {
	setLogin(t)
	t.Setenv("PDU_PRIVACY", testPrivacyPassword)
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	must(t, err)
	a := &agent{address: socket.LocalAddr().String(), folder: t.TempDir()}
	settings := fmt.Sprintf(`createUser %[1]s SHA %[2]q AES %[3]q
rouser %[1]s priv
createUser plain SHA-256 %[2]q
rouser plain auth
`, testUser, testPassword, testPrivacyPassword)
	for row := range 48 {
		module, number := row/24+1, row%24+1
		watts := 100*module + number
		if row == 47 {
			watts = -1
		}
		for column, value := range map[int]int{2: module, 4: number, 6: 9, 7: watts, 8: 999} {
			settings += fmt.Sprintf("override .1.3.6.1.4.1.318.1.1.26.9.4.3.1.%d.%d integer %d\n", column, row+1, value)
		}
	}
	must(t, os.WriteFile(filepath.Join(a.folder, "pdu.conf"), []byte(settings), 0o600))
	socket.Close()
	a.start(t)
	return a
}

func (a *agent) start(t *testing.T) {
	program, env, err := services.Debian(t.Context(), "/usr/sbin/snmpd", "snmpd")
	must(t, err)
	// Of the modules that are left out, some would listen on ports of their own.
	process := exec.Command(program, "-f", "-Lo", "-r", "-C", "-c", filepath.Join(a.folder, "pdu.conf"), "-I", "override,usmConf,vacm_conf", "udp:"+a.address)
	process.Env = append([]string{"MIBS=", "MIBDIRS=" + a.folder, "SNMPCONFPATH=" + a.folder, "SNMP_PERSISTENT_DIR=" + filepath.Join(a.folder, "state")}, env...)
	log, err := process.StdoutPipe()
	must(t, err)
	process.Stderr = process.Stdout
	must(t, process.Start())
	a.kill = sync.OnceFunc(func() {
		_ = process.Process.Kill()
		_ = process.Wait()
	})
	t.Cleanup(a.kill)
	var printed []string
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if printed = append(printed, lines.Text()); strings.HasPrefix(lines.Text(), "NET-SNMP version") {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return
		}
	}
	t.Fatalf("snmpd ended:\n%s", strings.Join(printed, "\n"))
}

const authPriv = "privacy-password-env: PDU_PRIVACY, timeout: 30s"

func (a *agent) meter(t *testing.T, security string, hosts ...string) *Meter {
	const outlets = "outlets: {a: [1, 2], b: [2, 2:3], unmetered: [2:24], absent: [3:1], " +
		"many: [1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,2:1]}, "
	return open(t, fmt.Sprintf("kind: snmp, address: %q, ", a.address)+testLogin+outlets+security, "", named(hosts...)...)
}

func TestSNMPReadsOutletsByModuleAndNumber(t *testing.T) {
	a := startAgent(t)
	wantWatts(t, once(t, a.meter(t, authPriv, "a", "b")), 101+102+203)
	wantWatts(t, once(t, a.meter(t, authPriv, "many")), 2400+300+201)
	wantGap(t, once(t, a.meter(t, authPriv, "a", "unmetered")), "no power for outlet 2:24")
	wantGap(t, once(t, a.meter(t, authPriv, "a", "absent")), "outlet 3:1 is not among the 48")
	t.Setenv("PDU_USER", "plain")
	wantWatts(t, once(t, a.meter(t, "auth: sha256, timeout: 30s", "a")), 101+102)
}

func TestSNMPWithWrongCredentials(t *testing.T) {
	a := startAgent(t)
	for _, variable := range []string{"PDU_USER", "PDU_PASSWORD"} {
		t.Run(variable, func(t *testing.T) {
			t.Setenv(variable, "wrong horse")
			wantGap(t, once(t, a.meter(t, authPriv, "a")), errRefused.Error())
		})
	}
	wantGap(t, once(t, a.meter(t, "timeout: 30s", "a")), "0 metered outlets")
	// The agent does not answer what it cannot decrypt.
	t.Setenv("PDU_PRIVACY", "wrong horse")
	wantGap(t, once(t, a.meter(t, "privacy-password-env: PDU_PRIVACY, timeout: 200ms", "a")), "")
}

func TestSNMPAgentKilledHalfWay(t *testing.T) {
	a := startAgent(t)
	m := a.meter(t, authPriv, "a")
	samples := series(19, steady)
	for i := range samples {
		if i == 10 {
			a.kill()
		}
		sample := once(t, m)
		samples[i].Watts, samples[i].Error = sample.Watts, sample.Error
		if i < 10 {
			wantWatts(t, sample, 203)
		} else {
			wantGap(t, sample, "")
		}
	}
	if power := m.Summarize(samples, nil, 19, 1, 0); power.Energy != nil || !strings.Contains(power.Note, "gaps cover") {
		t.Errorf("got %+v and %q", power.Energy, power.Note)
	}
	openedWhileDown := a.meter(t, authPriv, "a")
	a.start(t)
	wantWatts(t, once(t, m), 203)
	wantWatts(t, once(t, openedWhileDown), 203)
}
