package yarnrpc

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"strings"
	"sync"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/sluice-engine/sluice/internal/hadoop/ipc"
	"github.com/sluice-engine/sluice/internal/hadoop/wire"
)

// A handler replies, or throws "Class: message". With neither, the connection is dropped.
type handler func(method string, request wire.Message) (reply []byte, thrown string)

// fake is a service with an address for each handler. They are called one at a time.
func fake(t *testing.T, handlers ...handler) *service {
	var addresses []string
	var turn sync.Mutex
	for _, handle := range handlers {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { listener.Close() })
		addresses = append(addresses, listener.Addr().String())
		go func() {
			for socket, err := listener.Accept(); err == nil; socket, err = listener.Accept() {
				go serve(socket, &turn, handle)
			}
		}()
	}
	s := newService("ResourceManager", "Fake", addresses, ipc.Caller{User: "u"})
	t.Cleanup(s.close)
	return s
}

func serve(socket net.Conn, turn *sync.Mutex, handle handler) {
	defer socket.Close()
	_, _ = io.CopyN(io.Discard, socket, 7)
	for length := uint32(0); binary.Read(socket, binary.BigEndian, &length) == nil; {
		frame, _ := io.ReadAll(io.LimitReader(socket, int64(length)))
		var parts []wire.Message
		for part, n := protowire.ConsumeBytes(frame); n > 0; part, n = protowire.ConsumeBytes(frame) {
			parts, frame = append(parts, wire.Read(part)), frame[n:]
		}
		if len(parts) < 3 { // the connection's context
			continue
		}
		turn.Lock()
		reply, thrown := handle(parts[1].Text(1), parts[2])
		turn.Unlock()
		header := wire.Builder{}.Int(1, parts[0].Int(3)/2).Bool(2, thrown != "")
		if class, message, ok := strings.Cut(thrown, ": "); ok {
			header = header.Text(4, class).Text(5, message)
		} else if reply == nil {
			return
		}
		frame = protowire.AppendBytes(protowire.AppendBytes(nil, header), reply)
		_, _ = socket.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(frame))), frame...))
	}
}

func throwing(thrown string) handler {
	return func(string, wire.Message) ([]byte, string) { return nil, thrown }
}

func TestSubmitFindsTheActiveAndRepeatsWhatItLost(t *testing.T) {
	submissions := 0
	c := Client{fake(t, throwing(""), throwing("StandbyException: no"), func(method string, _ wire.Message) ([]byte, string) {
		if method == "submitApplication" {
			submissions++
		} else if submissions < 2 {
			return nil, "ApplicationNotFoundException: no"
		}
		return wire.Builder{}.Bytes(1, wire.Builder{}.Bytes(1, nil).Int(8, int64(2+submissions))), ""
	})}
	if err := c.Submit(t.Context(), Submission{}); err != nil {
		t.Fatal(err)
	}
	if report, err := c.Report(t.Context(), ApplicationID{}); report.State != Accepted || err != nil {
		t.Errorf("got %+v, %v", report, err)
	}
}

func TestAllocateLosesNoGrant(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	var last int64
	m := Master{rm: fake(t, func(_ string, request wire.Message) ([]byte, string) {
		if request.Int(4) == last {
			if last++; last == 1 {
				cancel()
				return nil, ""
			}
		}
		return grant(last), ""
	})}
	first, err := m.Allocate(ctx, Heartbeat{})
	if err != nil && !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	if second, err := m.Allocate(t.Context(), Heartbeat{}); err != nil || len(first.Granted)+len(second.Granted) != 2 {
		t.Errorf("got %+v, then %+v, %v", first, second, err)
	}
}

func TestAllocateKeepsTheRolledToken(t *testing.T) {
	m := Master{rm: fake(t, func(string, wire.Message) ([]byte, string) {
		return grant(1).Bytes(12, wire.Builder{}.Text(1, "id").Text(2, "rolled")), ""
	})}
	if _, err := m.Allocate(t.Context(), Heartbeat{}); err != nil || string(m.rm.caller.Token.Password) != "rolled" {
		t.Errorf("got %+v, %v", m.rm.caller, err)
	}
}

func TestMastersErrors(t *testing.T) {
	for thrown, want := range map[string]error{
		"a.ApplicationMasterNotRegisteredException: no":                                        ErrNotRegistered,
		"a.ApplicationAttemptNotFoundException: no":                                            ErrAttemptOver,
		"a.SecretManager$InvalidToken: no":                                                     ErrAttemptOver,
		"a.InvalidApplicationMasterRequestException: Application doesn't exist in cache":       ErrAttemptOver,
		"a.AccessControlException: SIMPLE authentication is not enabled. Available:[KERBEROS]": ipc.ErrAuthentication,
	} {
		m := Master{rm: fake(t, throwing(thrown))}
		if _, err := m.Allocate(t.Context(), Heartbeat{}); !errors.Is(err, want) {
			t.Errorf("%s gives %v, want %v", thrown, err, want)
		}
	}
}
