package power

import (
	"bufio"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// fakeConsole is two chained PDUs on loopback, where outlet N of module M draws 100M + N + 0.5 watts.
type fakeConsole struct {
	protocol, address string
	statusFirst       bool
	// folder has the file keys, which lists the SSH server.
	folder string
	logins atomic.Int32
	// fault is "hang up", "silent", "omit" or a status line.
	fault atomic.Pointer[string]
}

func startConsole(t *testing.T, protocol string, statusFirst bool) *fakeConsole {
	setLogin(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	f := &fakeConsole{protocol: protocol, address: listener.Addr().String(), statusFirst: statusFirst, folder: t.TempDir()}
	f.fault.Store(new(""))
	serve := f.serveTelnet
	if protocol == "ssh" {
		serve = f.sshServer(t)
	}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				serve(conn)
			}()
		}
	}()
	return f
}

func (f *fakeConsole) meter(t *testing.T, timeout string, hosts ...string) *Meter {
	settings := fmt.Sprintf("kind: console, protocol: %s, address: %q, timeout: %s, ", f.protocol, f.address, timeout)
	if f.protocol == "ssh" {
		settings += "known-hosts: keys, "
	}
	return open(t, settings+testLogin+"outlets: {a: [1, 2], b: [1:2, 13], c: [2:1]}", f.folder, named(hosts...)...)
}

func (f *fakeConsole) admits(user, password string) bool {
	f.logins.Add(1)
	return user == testUser && password == testPassword
}

func (f *fakeConsole) serveTelnet(conn net.Conn) {
	const offers, refusals = "\xff\xfb\x01\xff\xfd\x18", "\xff\xfe\x01\xff\xfc\x18"
	fmt.Fprint(conn, offers)
	answers := make([]byte, len(refusals))
	if _, err := io.ReadFull(conn, answers); err != nil || string(answers) != refusals {
		return
	}
	lines := bufio.NewReader(conn)
	for {
		fmt.Fprint(conn, "\r\nUser Name : ")
		user, _ := lines.ReadString('\n')
		fmt.Fprint(conn, user, "Password  : ")
		password, err := lines.ReadString('\n')
		if err != nil {
			return
		}
		if f.admits(strings.TrimSuffix(user, "\r\n"), strings.TrimSuffix(password, "\r\n")) {
			f.commandLine(lines, conn)
			return
		}
	}
}

func newHostKey(t *testing.T) ssh.Signer {
	_, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	key, err := ssh.NewSignerFromKey(private)
	must(t, err)
	return key
}

func (f *fakeConsole) trust(t *testing.T, address string, key ssh.Signer) {
	must(t, os.WriteFile(filepath.Join(f.folder, "keys"), []byte(knownhosts.Line([]string{address}, key.PublicKey())+"\n"), 0o600))
}

func (f *fakeConsole) sshServer(t *testing.T) func(net.Conn) {
	config := &ssh.ServerConfig{PasswordCallback: func(conn ssh.ConnMetadata, password []byte) (*ssh.Permissions, error) {
		if !f.admits(conn.User(), string(password)) {
			return nil, errors.New("refused")
		}
		return nil, nil
	}}
	// The client would prefer the kind of key that is not on file.
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	unlisted, err := ssh.NewSignerFromKey(private)
	must(t, err)
	listed := newHostKey(t)
	config.AddHostKey(unlisted)
	config.AddHostKey(listed)
	f.trust(t, f.address, listed)
	return func(conn net.Conn) {
		_, channels, requests, err := ssh.NewServerConn(conn, config)
		if err != nil {
			return
		}
		go ssh.DiscardRequests(requests)
		for offered := range channels {
			channel, requests, err := offered.Accept()
			if err != nil {
				return
			}
			for request := range requests {
				_ = request.Reply(true, nil)
				if request.Type == "shell" {
					f.commandLine(bufio.NewReader(channel), channel)
					return
				}
			}
		}
	}
}

func (f *fakeConsole) commandLine(in *bufio.Reader, out io.Writer) {
	fmt.Fprint(out, "\r\nA rack PDU\r\n")
	for {
		fmt.Fprint(out, "\r\napc>")
		line, err := in.ReadString('\r')
		words, fault := strings.Fields(line), *f.fault.Load()
		switch {
		case err != nil || fault == "hang up":
			return
		case fault == "silent":
			_, _ = io.Copy(io.Discard, in)
			return
		case len(words) == 1 && words[0] == "exit":
			return
		case len(words) != 3 || words[0] != "olReading" || words[2] != "power":
			fmt.Fprint(out, "\r\nE101: Command Not Found\r\n")
		case strings.HasPrefix(fault, "E"):
			fmt.Fprint(out, "\r\n", fault, "\r\n")
		default:
			fmt.Fprint(out, strings.Join(words, " "), "\r\n", f.readings(words[1], fault == "omit"))
		}
	}
}

func (f *fakeConsole) readings(list string, omitFirst bool) string {
	module, text := 1, ""
	if rest, second := strings.CutPrefix(strings.TrimPrefix(list, "1:"), "2:"); second {
		module, list = 2, rest
	} else {
		list = rest
	}
	for i, digits := range strings.Split(list, ",") {
		if number, _ := strconv.Atoi(digits); i > 0 || !omitFirst {
			text += fmt.Sprintf("%2d: rack: 9 W apc> spare: %d.5 W\r\n", number, 100*module+number)
		}
	}
	if f.statusFirst {
		return "E000: Success\r\n" + text
	}
	return text + "E000: Success\r\n"
}
