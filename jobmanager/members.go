package jobmanager

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/dispatcher"
	"github.com/sluice-engine/sluice/internal/graph"
	"github.com/sluice-engine/sluice/internal/keys"
	"github.com/sluice-engine/sluice/internal/labels"
	"github.com/sluice-engine/sluice/internal/protocol"
)

// member is a TaskManager that has joined.
type member struct {
	api.TaskManager
	link *protocol.Link
	// number is the scheduler's for it, or -1 until it has one.
	number int
	// newest is the latest worker that it has been told to launch. Only the scheduler's goroutine uses it.
	newest control.WorkerID
	// dismissed is set, under the server's lock, once the scheduler has given it back to the Host.
	dismissed bool
}

func (m *member) labels() labels.Set {
	return labels.Set(m.Labels).Of(m.ID, m.Host, m.Rack, m.Platform)
}

// checkLabels refuses a constraint that no TaskManager meets, unless there is none at all.
func (s *server) checkLabels(plan *graph.Plan) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var all []labels.Set
	for _, m := range s.members {
		all = append(all, m.labels())
	}
	if len(all) == 0 {
		return nil
	}
	return plan.CheckLabels(all...)
}

// serveMember has a TaskManager's link for as long as that lasts.
func (s *server) serveMember(link *protocol.Link) {
	defer context.AfterFunc(s.closing, link.Close)()
	message, err := link.Receive()
	m := &member{link: link, number: -1}
	if err == nil {
		err = s.admit(m, message)
	}
	link.Send(protocol.Message{Body: protocol.Welcome{Timeout: s.HeartbeatTimeout, Refusal: control.Port(err)}})
	if err != nil {
		s.Logger.Warn("a TaskManager was refused", "taskmanager", m.ID, "cause", err)
		link.Flush()
		return
	}
	link.SetTimeout(s.HeartbeatTimeout)
	joining := dispatcher.TaskManager{Name: m.ID, Host: m.Host, Rack: m.Rack, Address: m.Address, Platform: m.Platform, Slots: m.Slots, Labels: m.labels()}
	number := s.dispatcher.Join(joining, func(command control.Command) { s.command(m, command) })
	s.mu.Lock()
	m.number = number
	s.mu.Unlock()
	s.Logger.Info("a TaskManager has joined", "taskmanager", m.ID, "host", m.Host, "rack", m.Rack, "slots", m.Slots, "platform", m.Platform)
	for err == nil {
		if message, err = link.Receive(); err == nil {
			s.hear(m, message)
		}
	}
	s.mu.Lock()
	if s.members[m.ID] == m {
		delete(s.members, m.ID)
	}
	dismissed := m.dismissed
	s.mu.Unlock()
	if s.closing.Err() == nil {
		if !dismissed {
			s.Logger.Warn("a TaskManager was lost", "taskmanager", m.ID, "cause", err)
		}
		s.dispatcher.Leave(number, control.Lostf("the TaskManager %s was lost: %v", m.ID, err))
	}
}

func (s *server) admit(m *member, first protocol.Message) error {
	register, _ := first.Body.(protocol.Register)
	m.TaskManager = register.TaskManager
	switch {
	case register.Version != protocol.Version:
		return control.Permanent(fmt.Errorf("it has protocol version %q, and the JobManager has %q", register.Version, protocol.Version))
	case m.ID == "" || m.Host == "" || m.Slots < 1 || m.Slots > keys.GroupCount:
		return control.Permanent(errors.New("its registration is malformed"))
	case s.host != nil && !s.host.Wants(m.ID):
		return errors.New("it runs in no container that the session has")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if other := s.members[m.ID]; other != nil && !reflect.DeepEqual(other.TaskManager, m.TaskManager) {
		return fmt.Errorf("the TaskManager at %s has the name %s too", other.Address, m.ID)
	} else if other != nil {
		_ = other.link.Fail(errors.New("it has joined again"))
	}
	s.members[m.ID] = m
	return nil
}

func (s *server) command(m *member, command control.Command) {
	message := protocol.Message{Job: command.Job, Worker: command.Worker}
	if l := s.launchOf(command.Job); l != nil && command.Worker > m.newest {
		m.newest, message.Body = command.Worker, protocol.Launch{Program: l.program, Plan: l.plan}
		m.link.Send(message)
		l.job.noteWorker(m.ID)
	}
	message.Body = command
	m.link.Send(message)
}

func (s *server) hear(m *member, message protocol.Message) {
	if report, ok := message.Body.(control.Report); ok {
		s.dispatcher.Report(report)
		return
	}
	l := s.launchOf(message.Job)
	if l == nil {
		return
	}
	switch body := message.Body.(type) {
	case protocol.Failed:
		if control.IsPermanent(body.Err) {
			l.job.abort(body.Err)
		}
		s.dispatcher.Lose(message.Job, message.Worker, cmp.Or(body.Err, control.Lostf("the worker on %s has ended", m.ID)))
	case protocol.Profiled:
		if awaited := s.takeProfile(body.Number); awaited != nil {
			awaited <- body
		}
	case protocol.InputWanted:
		go func() {
			message.Body = l.job.readInput(body.Offset)
			m.link.Send(message)
		}()
	default:
		l.job.take(m.ID, body)
	}
}

func (s *server) launchOf(id control.JobID) *launch {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.launches[id]
}

// taskManagers lists those that can run any of some platforms, or all for nil.
func (s *server) taskManagers(platforms []string) []api.TaskManager {
	free := s.dispatcher.FreeSlots()
	s.mu.Lock()
	defer s.mu.Unlock()
	all := []api.TaskManager{}
	for _, m := range slices.SortedFunc(maps.Values(s.members), func(a, b *member) int { return strings.Compare(a.ID, b.ID) }) {
		if slots, joined := free[m.number]; joined && (platforms == nil || slices.Contains(platforms, m.Platform)) {
			all = append(all, m.TaskManager)
			all[len(all)-1].FreeSlots = slots
		}
	}
	return all
}

func (s *server) slots(platforms []string) (free, all int) {
	for _, m := range s.taskManagers(platforms) {
		free, all = free+m.FreeSlots, all+m.Slots
	}
	return free, all
}
