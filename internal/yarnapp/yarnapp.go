// Package yarnapp is how a cluster that runs as a YARN application is found: its
// JobManager through the ResourceManager, and its token in its staging folder.
package yarnapp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/sluice-engine/sluice/internal/hadoop"
	"github.com/sluice-engine/sluice/internal/hadoop/yarnrpc"
	"github.com/sluice-engine/sluice/internal/secure"
	"github.com/sluice-engine/sluice/internal/storage"
)

const (
	// Scheme starts the address of a cluster on YARN.
	Scheme = "yarn://"
	// Type is what YARN knows Sluice's applications by.
	Type = "Sluice"
	// TokenFile is in an application's staging folder.
	TokenFile = "token"
)

// ErrNoMaster says that an application has no JobManager now, and may get one.
var ErrNoMaster = errors.New("it has no ApplicationMaster now")

// YARN is the cluster that HADOOP_CONF_DIR describes.
type YARN struct {
	*yarnrpc.Client
	Site hadoop.Site
	User string
}

// Open reads the configuration, and does not connect.
func Open() (y *YARN, err error) {
	y = new(YARN)
	if y.Site, err = hadoop.LoadYARNSite(); err != nil {
		return nil, err
	} else if y.User, err = hadoop.User(); err != nil {
		return nil, err
	}
	y.Client, err = yarnrpc.NewClient(y.Site, y.User)
	return y, err
}

// ParseID takes an application's id, with or without the Scheme.
func ParseID(text string) (yarnrpc.ApplicationID, error) {
	id, err := yarnrpc.ParseApplicationID(strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(text), Scheme), "/"))
	if err != nil {
		return id, fmt.Errorf("%q is not a YARN application's id, such as application_1700000000000_0001: 'sluice yarn session list' shows them", text)
	}
	return id, nil
}

// StagingRoot is the path, in the default file system, under which a user's applications have a folder each.
func (y *YARN) StagingRoot(user string) string {
	return path.Join("/", cmp.Or(y.Site["dfs.user.home.dir.prefix"], "/user"), user, ".sluice")
}

// Describe reports on one of Sluice's applications.
func (y *YARN) Describe(ctx context.Context, id yarnrpc.ApplicationID) (yarnrpc.Report, error) {
	report, err := y.Report(ctx, id)
	if errors.Is(err, yarnrpc.ErrNoApplication) {
		err = fmt.Errorf("%w: 'sluice yarn session list' shows those there are", err)
	} else if err == nil && report.Type != Type {
		err = fmt.Errorf("%v is not Sluice's, but of the type %q", id, report.Type)
	}
	return report, err
}

// Running is Describe for an application that must have its JobManager.
func (y *YARN) Running(ctx context.Context, id yarnrpc.ApplicationID) (yarnrpc.Report, error) {
	switch report, err := y.Describe(ctx, id); {
	case err != nil:
		return report, err
	case report.State.Ended():
		return report, fmt.Errorf("%v has ended: %s", id, Outcome(report))
	case report.State != yarnrpc.Running || report.Port <= 0:
		return report, fmt.Errorf("%w, being %s", ErrNoMaster, Outcome(report))
	default:
		return report, nil
	}
}

// Outcome is an application's state, with YARN's reason for it.
func Outcome(report yarnrpc.Report) string {
	state := string(report.State)
	if report.State == yarnrpc.Finished {
		state = string(report.Final)
	}
	return strings.TrimSuffix(state+": "+strings.TrimSpace(report.Diagnostics), ": ")
}

// Token is that of an application, for its own user.
func (y *YARN) Token(ctx context.Context, report yarnrpc.Report) (secure.Token, error) {
	store, name, err := storage.For(ctx, "hdfs://"+path.Join(y.StagingRoot(report.User), report.ID.String(), TokenFile))
	var content []byte
	if err = cmp.Or(y.Site.CheckHDFS(), err); err == nil {
		content, err = storage.ReadFile(ctx, store, name)
	}
	if err != nil {
		return "", fmt.Errorf("the token of %s's session is needed: set %s or give --token-file (%w)", report.User, secure.TokenVariable, err)
	}
	return secure.Token(strings.TrimSpace(string(content))), nil
}
