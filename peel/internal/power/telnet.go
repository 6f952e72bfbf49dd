package power

import (
	"bytes"
	"io"
)

func telnetLogin(user, password string) login {
	const userPrompt, passwordPrompt = "UserName:", "Password:"
	return func(c *console) error {
		stream := telnet{c.in, c.out}
		c.in, c.out = stream, stream
		for _, step := range []struct{ prompt, answer string }{{userPrompt, user}, {passwordPrompt, password}} {
			if _, _, err := c.await(step.prompt); err != nil {
				return err
			}
			if err := c.send(step.answer); err != nil {
				return err
			}
		}
		_, prompt, err := c.await(commandPrompt, userPrompt)
		if prompt == userPrompt {
			return errRefused
		}
		return err
	}
}

// Telnet's commands, each of which follows an escape.
const (
	telnetWill   = 251
	telnetWont   = 252
	telnetDo     = 253
	telnetDont   = 254
	telnetEscape = 255
)

// telnet is the text of a telnet connection. It declines every option, so none is negotiated further.
type telnet struct {
	in  io.ByteReader
	out io.Writer
}

func (t telnet) Write(text []byte) (int, error) {
	if _, err := t.out.Write(bytes.ReplaceAll(text, []byte("\r"), []byte("\r\n"))); err != nil {
		return 0, err
	}
	return len(text), nil
}

func (t telnet) ReadByte() (byte, error) {
	for {
		b, err := t.in.ReadByte()
		if err != nil || b != telnetEscape {
			return b, err
		}
		command, err := t.in.ReadByte()
		if err != nil || command == telnetEscape {
			return command, err
		}
		if command >= telnetWill {
			if err := t.decline(command); err != nil {
				return 0, err
			}
		}
	}
}

func (t telnet) decline(command byte) error {
	option, err := t.in.ReadByte()
	if answer, asked := map[byte]byte{telnetWill: telnetDont, telnetDo: telnetWont}[command]; asked && err == nil {
		_, err = t.out.Write([]byte{telnetEscape, answer, option})
	}
	return err
}
