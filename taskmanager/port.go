package taskmanager

import (
	"bytes"
	"errors"
	"io"
	"net"
	"time"

	"github.com/sluice-engine/sluice/internal/jobprocess"
	"github.com/sluice-engine/sluice/internal/metrics"
	"github.com/sluice-engine/sluice/internal/secure"
	"github.com/sluice-engine/sluice/internal/web"
)

// dataPort hands each connection that knocks to the worker that it is for. As a
// listener it accepts the others, which are for metrics and health.
type dataPort struct {
	net.Listener
	others chan net.Conn
	closed chan struct{}
}

// serveDataPort serves until the function that it returns is called.
func (m *taskManager) serveDataPort(listener net.Listener) (stop func(), err error) {
	token, port := secure.Token(m.Token), dataPort{listener, make(chan net.Conn), make(chan struct{})}
	host, _, _ := net.SplitHostPort(m.self.Address)
	guard, err := token.NewServer(host)
	if err != nil {
		return nil, err
	}
	routes := map[string]web.Route{"GET /metrics": web.Plain(metrics.Handler(m.collect))}
	server := web.NewServer(web.Guard{Token: token, API: web.Mux(routes), Ready: m.ready}, m.Logger)
	go func() { _ = server.Serve(guard.Listener(port)) }() // only closing ends it
	go m.accept(port)
	return func() { _ = server.Close() }, nil
}

func (p dataPort) Accept() (net.Conn, error) {
	select {
	case conn := <-p.others:
		return conn, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

func (m *taskManager) accept(port dataPort) {
	defer close(port.closed)
	for {
		conn, err := port.Listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			m.Logger.Warn("a connection was not accepted", "cause", err)
			time.Sleep(maxPause)
			continue
		}
		go func() {
			first, err := jobprocess.ReadOpening(conn)
			if err == nil && first != jobprocess.KnockByte {
				select {
				case port.others <- replayed{conn, io.MultiReader(bytes.NewReader([]byte{first}), conn)}:
					return
				case <-port.closed:
				}
			} else if err == nil {
				err = m.hand(conn.(*net.TCPConn))
			}
			if _ = conn.Close(); err != nil {
				m.Logger.Warn("a connection to the data port was refused", "from", conn.RemoteAddr().String(), "cause", err)
			}
		}()
	}
}

// replayed is a connection with the byte that has been read of it.
type replayed struct {
	net.Conn
	all io.Reader
}

func (r replayed) Read(into []byte) (int, error) { return r.all.Read(into) }

func (m *taskManager) ready() error {
	if !m.joined.Load() {
		return errors.New("this TaskManager has not joined a JobManager")
	}
	return nil
}

func (m *taskManager) collect(scrape metrics.Scrape) {
	m.mu.Lock()
	workers := len(m.workers)
	m.mu.Unlock()
	scrape.Flag("taskmanager_joined", "1 if this TaskManager has joined a JobManager.", m.joined.Load())
	scrape.Gauge("taskmanager_slots", "Slots that it offers.", float64(m.Slots))
	scrape.Gauge("taskmanager_memory_limit_bytes", "Memory that its slots share.", float64(m.Memory))
	scrape.Gauge("taskmanager_workers", "Worker processes that it runs.", float64(workers))
	scrape.Counter("taskmanager_workers_started_total", "Worker processes that it has started.", float64(m.workersStarted.Load()))
	scrape.Counter("taskmanager_workers_lost_total", "Worker processes that ended without being told to.", float64(m.workersLost.Load()))
}
