package yarn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/client"
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/hadoop/yarnrpc"
	"github.com/sluice-engine/sluice/internal/secure"
	"github.com/sluice-engine/sluice/internal/yarnapp"
)

const (
	// jobsPatience is how long a session's jobs have to stop, and endPatience its master, before YARN is told to kill it.
	jobsPatience = time.Minute
	endPatience  = 15 * time.Second
	// clientsGrace is how long the clients of those jobs have to fetch the last of their results.
	clientsGrace = 3 * time.Second
)

// Session is one of Sluice's applications, as YARN knows it.
type Session struct {
	_ [0]func() // not comparable, so that it can gain any field

	ID string `json:"id"`
	// Address is for --jobmanager, and holds through a change of master. JobManager is where that is now.
	Address     string `json:"address"`
	JobManager  string `json:"jobmanager,omitempty"`
	TrackingURL string `json:"tracking_url,omitempty"`
	Name        string `json:"name"`
	User        string `json:"user"`
	Queue       string `json:"queue"`
	// State is YARN's, or the final status of an application that has finished. Reason is what YARN says of it.
	State   string    `json:"state"`
	Reason  string    `json:"reason,omitempty"`
	Started time.Time `json:"started"`
	// Containers includes the master's.
	Containers int `json:"containers"`
}

func sessionOf(r yarnrpc.Report) Session {
	s := Session{
		ID: r.ID.String(), Address: yarnapp.Scheme + r.ID.String(), TrackingURL: r.TrackingURL, Name: r.Name, User: r.User, Queue: r.Queue,
		State: string(r.State), Reason: strings.TrimSpace(r.Diagnostics), Started: r.Started.UTC(), Containers: max(0, r.Containers),
	}
	switch r.State {
	case yarnrpc.Running:
		s.JobManager = net.JoinHostPort(r.Host, strconv.Itoa(r.Port))
	case yarnrpc.Finished:
		s.State = string(r.Final)
	}
	return s
}

// List describes all users' sessions, oldest first. It leaves out those that have ended, unless ended is true.
func List(ctx context.Context, ended bool) ([]Session, error) {
	c, err := connect()
	if err != nil {
		return nil, err
	}
	defer c.Close()
	states := []yarnrpc.State{yarnrpc.New, yarnrpc.NewSaving, yarnrpc.Submitted, yarnrpc.Accepted, yarnrpc.Running}
	if ended {
		states = nil
	}
	reports, err := c.Applications(ctx, yarnapp.Type, states...)
	all := []Session{}
	for _, report := range reports {
		all = append(all, sessionOf(report))
	}
	return all, err
}

// Stop ends a session, given by its id or address, and removes its files. Streaming jobs with a checkpoint
// folder are first stopped with a checkpoint, and others cancelled. The token is needed only for another user's.
func Stop(ctx context.Context, address, token string) (Session, error) {
	id, err := yarnapp.ParseID(address)
	if err != nil {
		return Session{}, control.Misuse{Err: err}
	}
	c, err := connect()
	if err != nil {
		return Session{}, err
	}
	defer c.Close()
	report, err := c.Describe(ctx, id)
	if err != nil {
		return Session{}, err
	} else if report.User != c.User && token == "" {
		return Session{}, fmt.Errorf("%v is %s's: to stop it, give its token", id, report.User)
	}
	trouble := errors.New("it was stopped before it had a JobManager")
	if report.State == yarnrpc.Running {
		if trouble = c.shutDown(ctx, id, secure.Token(token)); errors.Is(trouble, secure.ErrWrongToken) {
			return Session{}, trouble
		}
	}
	if ctx.Err() != nil {
		return Session{}, context.Cause(ctx)
	} else if trouble != nil && !report.State.Ended() {
		err = c.Kill(ctx, id, "sluice yarn session stop: "+trouble.Error())
	}
	if err == nil {
		report, err = c.Report(ctx, id)
	}
	return sessionOf(report), cmp.Or(err, c.sweep(ctx))
}

func (c cluster) shutDown(ctx context.Context, id yarnrpc.ApplicationID, token secure.Token) error {
	rest, err := client.New(yarnapp.Scheme+id.String(), token)
	if err != nil {
		return err
	}
	defer rest.Close()
	if err = endJobs(ctx, rest); err == nil {
		err = rest.Shutdown(ctx)
	}
	for began := time.Now(); err == nil; time.Sleep(25 * time.Millisecond) {
		var report yarnrpc.Report
		if report, err = c.Report(ctx, id); report.State.Ended() {
			return nil
		} else if time.Since(began) > endPatience {
			return fmt.Errorf("its master had not ended it after %v", endPatience)
		}
	}
	return err
}

// endJobs leaves to the session's end any job that will not go.
func endJobs(ctx context.Context, rest *client.Client) error {
	jobs, err := rest.Jobs(ctx)
	ctx, cancel := context.WithTimeout(ctx, jobsPatience)
	defer cancel()
	var ending errgroup.Group
	jobs = slices.DeleteFunc(jobs, func(job api.Summary) bool { return job.Status.Ended() })
	for _, listed := range jobs {
		ending.Go(func() error {
			if job, err := rest.Await(ctx, listed.ID, 0); err == nil && job.Streaming && job.CheckpointDir != "" {
				if _, err := rest.Stop(ctx, job.ID, api.Stop{}); err == nil {
					return nil
				}
			}
			_, err := rest.Cancel(ctx, listed.ID)
			return err
		})
	}
	if _ = ending.Wait(); len(jobs) > 0 {
		time.Sleep(clientsGrace)
	}
	return err
}
