package power

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	commandPrompt = "apc>"
	maxReply      = 64 << 10
)

var (
	consolePorts = map[string]uint16{"ssh": 22, "telnet": 23}
	// An outlet's name may hold anything, so its value is found from the line's end.
	readingLine = regexp.MustCompile(`(?m)^[ \t]*(\d+):.*:[ \t]*(\d+(?:\.\d+)?)[ \t]*W[ \t\r]*$`)
	statusLine  = regexp.MustCompile(`(?m)^[ \t]*(E\d{3}):[^\r\n]*`)
)

func (c Config) protocol() string { return cmp.Or(c.Protocol, "ssh") }

func checkConsole(c Config, hosts []string) error {
	if c.protocol() == "telnet" && c.KnownHosts != "" {
		return errors.New("known-hosts is a setting for ssh, and the protocol is telnet")
	}
	return cmp.Or(checkChoice("protocol", c.protocol(), consolePorts), checkPDU(c, hosts))
}

// console is a session with a PDU's command line.
type console struct {
	// conn carries in and out, whatever the protocol.
	conn    net.Conn
	in      io.ByteReader
	out     io.Writer
	outlets []outlet
}

// A login brings a new console to its first command prompt.
type login func(c *console) error

func consoleDialer(c Config, outlets []outlet, folder string) (_ dialer, err error) {
	host, port := c.endpoint(consolePorts[c.protocol()])
	address, user, password := net.JoinHostPort(host, strconv.Itoa(int(port))), os.Getenv(c.UserEnv), os.Getenv(c.PasswordEnv)
	logIn := telnetLogin(user, password)
	if c.protocol() == "ssh" {
		if logIn, err = sshLogin(address, user, password, c.KnownHosts, folder); err != nil {
			return nil, err
		}
	}
	return func(ctx context.Context) (source, error) {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err != nil {
			return nil, err
		}
		session := &console{conn: conn, in: bufio.NewReader(conn), out: conn, outlets: outlets}
		defer session.hangUpWith(ctx)()
		if err := logIn(session); err != nil {
			conn.Close()
			return nil, fmt.Errorf("logging in to the PDU: %w", err)
		}
		return session, nil
	}, nil
}

func (c *console) hangUpWith(ctx context.Context) (cancel func() bool) {
	return context.AfterFunc(ctx, func() { c.conn.Close() })
}

func (c *console) send(line string) error {
	_, err := io.WriteString(c.out, line+"\r")
	return err
}

// await returns what comes before a line that begins with one of some prompts, and that prompt.
// Blanks in a prompt vary with the firmware, so they are ignored and must be left out.
func (c *console) await(prompts ...string) (text, prompt string, err error) {
	var received, line []byte
	for len(received) < maxReply {
		b, err := c.in.ReadByte()
		if err != nil {
			return "", "", fmt.Errorf("waiting for the prompt %q: %w", prompts[0], err)
		}
		switch b {
		case 0:
			continue
		case '\r', '\n':
			line = line[:0]
		case ' ', '\t':
		default:
			line = append(line, b)
		}
		received = append(received, b)
		for _, prompt := range prompts {
			if string(line) == prompt {
				return string(received), prompt, nil
			}
		}
	}
	return "", "", fmt.Errorf("the prompt %q did not come in %d bytes", prompts[0], maxReply)
}

func (c *console) watts(ctx context.Context) (total float64, err error) {
	defer c.hangUpWith(ctx)()
	chained := c.outlets[len(c.outlets)-1].module > 1
	for rest := c.outlets; len(rest) > 0; {
		var numbers []string
		module := rest[0].module
		for ; len(rest) > 0 && rest[0].module == module; rest = rest[1:] {
			numbers = append(numbers, strconv.Itoa(rest[0].number))
		}
		list := strings.Join(numbers, ",")
		if chained {
			list = fmt.Sprintf("%d:%s", module, list)
		}
		reply, err := c.ask("olReading " + list + " power")
		if err != nil {
			return 0, err
		}
		watts := map[string]float64{}
		for _, match := range readingLine.FindAllStringSubmatch(reply, -1) {
			watts[match[1]], _ = strconv.ParseFloat(match[2], 64)
		}
		for _, number := range numbers {
			value, ok := watts[number]
			if !ok {
				return 0, fmt.Errorf("the PDU gives no power for outlet %d:%s", module, number)
			}
			total += value
		}
	}
	return total, nil
}

// ask returns the reply to a command that succeeds. Its status may be anywhere in it.
func (c *console) ask(command string) (reply string, err error) {
	if err := c.send(command); err != nil {
		return "", err
	}
	var status []string
	for status == nil { // a prompt with no status before it answers an empty line
		if reply, _, err = c.await(commandPrompt); err != nil {
			return "", err
		}
		status = statusLine.FindStringSubmatch(reply)
	}
	if status[1] != "E000" {
		return "", fmt.Errorf("the PDU answers %q with %s", command, strings.TrimSpace(status[0]))
	}
	return reply, nil
}

// close logs out, since a PDU has few sessions to give.
func (c *console) close() {
	_ = c.conn.SetDeadline(time.Now().Add(time.Second))
	if c.send("exit") == nil {
		_, _, _ = c.await(commandPrompt) // or, as it should, the PDU hangs up
	}
	c.conn.Close()
}
