package yarn

import (
	"context"
	"fmt"
	"time"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/hadoop/yarnrpc"
	"github.com/sluice-engine/sluice/yarn/internal/fleet"
)

const (
	// planEvery is how often the demand is looked at, and YARN called if it has just been asked for something.
	planEvery = 50 * time.Millisecond
	eagerFor  = 5 * time.Second
	beatEvery = 500 * time.Millisecond
	// racksLastFor is how old the list of nodes may be when it is used.
	racksLastFor = 30 * time.Second
	// clientPatience is how long a cluster for one job waits for that, and then for a client that is still fetching the results.
	clientPatience = 5 * time.Minute
	// clientSilence is how long that client may fetch nothing before it is taken for gone.
	clientSilence = 10 * time.Second
)

// provide keeps the containers in step with the demand, until the application is to end.
func (m *master) provide(ctx context.Context) (ending, error) {
	launch, err := m.cluster.launch(ctx, m.ID, taskManagerRole)
	began, nodes, ticker := time.Now(), nodeList{master: m}, time.NewTicker(planEvery)
	defer ticker.Stop()
	for lastBeat, lastNews := (time.Time{}), began; err == nil; {
		news, expects := m.plan(ctx, &nodes)
		if len(news.Asks)+len(news.Release) > 0 {
			lastNews = time.Now()
		}
		if lastNews.After(lastBeat) || expects && time.Since(lastNews) < eagerFor || time.Since(lastBeat) >= beatEvery {
			err, lastBeat = m.beat(ctx, news, launch, &nodes), time.Now()
		}
		if end, over := m.endOfOneJob(began); over {
			return end, nil
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			err = ctx.Err()
		case <-m.shutdown:
			if end, _ := m.endOfOneJob(began); m.OneJob {
				return end, nil
			}
			return ending{yarnrpc.Succeeded, "the session was stopped"}, nil
		}
	}
	return ending{}, err
}

func (m *master) plan(ctx context.Context, nodes *nodeList) (news yarnrpc.Heartbeat, expects bool) {
	demand := m.jobManager.Demand()
	if len(demand.Unread)+len(demand.Stranded) > 0 {
		nodes.refresh(ctx)
	}
	m.mu.Lock()
	ended, idle := m.fleet.Plan(time.Now(), demand, nodes.racks)
	m.mu.Unlock()
	for _, name := range idle {
		if m.jobManager.Dismiss(name) {
			m.mu.Lock()
			m.fleet.Release(name)
			m.mu.Unlock()
			ended = append(ended, fleet.Ending{Name: name})
		}
	}
	m.report(ended)
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.fleet.Heartbeat(), m.fleet.Expects()
}

func (m *master) report(ended []fleet.Ending) {
	for _, e := range ended {
		if m.jobManager.Ended(e.Name, e.Cause); e.Cause == "" {
			m.logger.Info("an idle container was released", "container", e.Name)
		} else {
			m.logger.Warn(e.Cause)
		}
	}
}

func (m *master) beat(ctx context.Context, news yarnrpc.Heartbeat, launch yarnrpc.Launch, nodes *nodeList) error {
	var answer yarnrpc.Allocation
	if err := m.registered(ctx, func() (err error) {
		// After a new registration, the fleet says it all again in the next.
		answer, err = m.manager.Allocate(ctx, news)
		news = yarnrpc.Heartbeat{}
		return err
	}); err != nil {
		return err
	}
	m.mu.Lock()
	granted, ended := m.fleet.Take(time.Now(), answer)
	m.mu.Unlock()
	m.report(ended)
	for _, c := range granted {
		launch.Env = placeVariables(c, nodes.rackOf(ctx, c.Host))
		m.logger.Info("starting a container", "container", c.ID.String(), "host", c.Host)
		go m.start(ctx, c, launch)
	}
	return nil
}

func (m *master) start(ctx context.Context, c yarnrpc.Container, launch yarnrpc.Launch) {
	if err := m.manager.Start(ctx, c, launch); err != nil && ctx.Err() == nil {
		m.mu.Lock()
		ended := m.fleet.GiveUp(time.Now(), c.ID.String(), err.Error())
		m.mu.Unlock()
		m.report(ended)
	}
}

// endOfOneJob is how a cluster for one job would end now, and whether it should.
func (m *master) endOfOneJob(began time.Time) (end ending, over bool) {
	if !m.OneJob {
		return end, false
	}
	jobs := m.jobManager.Jobs()
	if len(jobs) == 0 {
		return ending{yarnrpc.StatusFailed, "no job was submitted"}, time.Since(began) > clientPatience
	}
	job := jobs[len(jobs)-1] // a program may run one after another
	switch end = (ending{yarnrpc.StatusKilled, fmt.Sprintf("the job %s was cancelled", job.Name)}); job.Status {
	case api.Finished:
		end = ending{yarnrpc.Succeeded, fmt.Sprintf("the job %s finished", job.Name)}
		if job.Stopped {
			end.reason = fmt.Sprintf("the job %s was stopped", job.Name)
		}
	case api.Failed:
		end = ending{yarnrpc.StatusFailed, fmt.Sprintf("the job %s failed: %s", job.Name, job.Error)}
	}
	// Whoever has stopped or submitted a detached job gets a moment for the answer.
	waited := time.Since(job.Ended)
	if over = waited > time.Second; job.Attached {
		over = waited > clientPatience || min(waited, time.Since(job.Fetched), time.Since(began)) > clientSilence
	}
	return end, over && job.Status.Ended()
}

// nodeList is the rack of each running node.
type nodeList struct {
	*master
	racks  map[string]string
	listed time.Time
}

// refresh keeps the old list if YARN gives none, since racks only guide placement.
func (l *nodeList) refresh(ctx context.Context) {
	if time.Since(l.listed) < racksLastFor {
		return
	}
	nodes, err := l.cluster.Nodes(ctx)
	if l.listed = time.Now(); err != nil {
		l.logger.Warn("the nodes were not listed", "cause", err)
		return
	}
	l.racks = map[string]string{}
	for _, node := range nodes {
		l.racks[node.Host] = node.Rack
	}
}

func (l *nodeList) rackOf(ctx context.Context, host string) string {
	if _, known := l.racks[host]; !known {
		l.listed = time.Time{}
		l.refresh(ctx)
	}
	return l.racks[host]
}
