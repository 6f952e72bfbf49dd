package yarn

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sluice-engine/sluice/internal/hadoop"
	"github.com/sluice-engine/sluice/internal/hadoop/yarnrpc"
	"github.com/sluice-engine/sluice/internal/storage/hdfs"
	"github.com/sluice-engine/sluice/internal/yarnapp"
	"github.com/sluice-engine/sluice/yarn/internal/fleet"
)

const (
	// binaryFile and sessionFile are in the staging folder, and in each container's.
	binaryFile  = "sluice"
	sessionFile = "session.json"
	// sharedFolder is the JobManagers' --shared-dir.
	sharedFolder = "jobmanager"

	sessionVersion = 1
	// unsubmittedFor is the age from which a folder that YARN knows nothing of is taken for abandoned.
	unsubmittedFor = time.Hour
)

// session is all that a container is told. It holds credentials, so it travels only as a private file.
type session struct {
	Version          int
	ID               yarnrpc.ApplicationID
	User, Token      string
	Site             hadoop.Site
	Env              map[string]string
	Shape            fleet.Shape
	Master           yarnrpc.Resource
	HeartbeatTimeout time.Duration
	OneJob           bool
}

func readSession(from io.Reader) (s session, err error) {
	if err = json.NewDecoder(from).Decode(&s); err == nil && s.Version != sessionVersion {
		err = fmt.Errorf("it is of format version %d, and this Sluice reads %d: --binary must be of the same release as the command", s.Version, sessionVersion)
	}
	if err != nil {
		err = fmt.Errorf("%s cannot be used: %w", sessionFile, err)
	}
	return s, err
}

// cluster is YARN and the HDFS beside it.
type cluster struct {
	*yarnapp.YARN
	files *hdfs.Cluster
}

func connect() (c cluster, err error) {
	if c.YARN, err = yarnapp.Open(); err != nil {
		return c, err
	} else if err := c.Site.CheckHDFS(); err != nil {
		return c, err
	}
	c.files, err = hdfs.At("")
	return c, err
}

func (c cluster) staging(id yarnrpc.ApplicationID) string {
	return path.Join(c.StagingRoot(c.User), id.String())
}

// stage uploads a session's files, for its user alone.
func (c cluster) stage(ctx context.Context, s session, binary string) error {
	program, err := os.Open(binary)
	if err != nil {
		return err
	}
	defer program.Close()
	folder := c.staging(s.ID)
	if err := c.files.Mkdir(ctx, folder); err != nil {
		return err
	} else if err := c.files.Chmod(ctx, folder, 0o700); err != nil {
		return err
	}
	described, err := json.Marshal(s)
	uploads, ctx := errgroup.WithContext(ctx)
	for name, content := range map[string]io.Reader{binaryFile: program, sessionFile: bytes.NewReader(described), yarnapp.TokenFile: bytes.NewBufferString(s.Token + "\n")} {
		uploads.Go(func() error { return c.upload(ctx, path.Join(folder, name), content) })
	}
	return cmp.Or(uploads.Wait(), err)
}

func (c cluster) upload(ctx context.Context, name string, content io.Reader) error {
	file, err := c.files.Create(ctx, name, true)
	if err != nil {
		return err
	}
	if err = c.files.Chmod(ctx, name, 0o600); err == nil {
		_, err = io.CopyBuffer(file, struct{ io.Reader }{content}, make([]byte, mebibyte))
	}
	return cmp.Or(err, file.Close())
}

// launch is how a container of a staged session runs a daemon.
func (c cluster) launch(ctx context.Context, id yarnrpc.ApplicationID, role string) (yarnrpc.Launch, error) {
	l := yarnrpc.Launch{Files: map[string]yarnrpc.File{}, Command: []string{"exec", "./" + binaryFile, "yarn", "container", role, "1><LOG_DIR>/stdout", "2><LOG_DIR>/stderr"}}
	for _, name := range []string{binaryFile, sessionFile} {
		staged := path.Join(c.staging(id), name)
		info, err := c.files.Stat(ctx, staged)
		if err != nil {
			return l, err
		}
		l.Files[name] = yarnrpc.File{URI: c.files.URI(staged), Size: info.Size(), Modified: info.ModTime()}
	}
	return l, nil
}

func (c cluster) unstage(ctx context.Context, id yarnrpc.ApplicationID) error {
	return c.files.RemoveAll(context.WithoutCancel(ctx), c.staging(id))
}

// sweep removes the user's staging folders that no master was left to remove.
func (c cluster) sweep(ctx context.Context) error {
	folders, err := c.files.List(ctx, c.StagingRoot(c.User))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, folder := range folders {
		id, foreign := yarnrpc.ParseApplicationID(folder.Name())
		if foreign != nil || err != nil {
			continue
		}
		var report yarnrpc.Report
		report, err = c.Report(ctx, id)
		forgotten := errors.Is(err, yarnrpc.ErrNoApplication)
		if forgotten {
			err = nil
		}
		if report.State.Ended() || forgotten && time.Since(folder.ModTime()) > unsubmittedFor && c.hasStaged(ctx, id) {
			err = c.unstage(ctx, id)
		}
	}
	return err
}

// hasStaged is false for a folder of another YARN cluster that shares the HDFS.
func (c cluster) hasStaged(ctx context.Context, id yarnrpc.ApplicationID) bool {
	file, err := c.files.Open(ctx, path.Join(c.staging(id), sessionFile), 0)
	if err != nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	defer file.Close()
	s, err := readSession(file)
	theirs, _ := s.Site.ResourceManagers()
	ours, _ := c.Site.ResourceManagers()
	return err == nil && slices.Equal(theirs, ours)
}
