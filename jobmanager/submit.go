package jobmanager

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/blobs"
	"github.com/sluice-engine/sluice/internal/daemondir"
	"github.com/sluice-engine/sluice/internal/protocol"
	"github.com/sluice-engine/sluice/internal/settings"
	"github.com/sluice-engine/sluice/internal/web"
)

// maxLiveJobs is the most that may be running or queued, each with a coordinator process.
const maxLiveJobs = 1000

// submit checks a submission, puts the job on record and starts it.
func (s *server) submit(submission api.Submission) (*job, error) {
	id := make([]byte, 6)
	_, _ = rand.Read(id) // it cannot fail
	program := protocol.Program{
		ID: hex.EncodeToString(id), Name: cmp.Or(submission.Settings["name"], submission.Builtin, "job"), Builtin: submission.Builtin,
		Files: submission.Files, Args: submission.Args, Folder: submission.Folder, Settings: map[string]string{},
	}
	maps.Copy(program.Settings, submission.Settings)
	program.Settings["name"] = program.Name
	rules, err := settings.Parse(program.Settings)
	if err := cmp.Or(err, s.checkProgram(submission)); err != nil {
		return nil, web.Refuse(http.StatusBadRequest, err)
	}
	if program.Binaries, err = s.checkBinaries(submission.Binaries); err != nil {
		return nil, web.Refuse(http.StatusUnprocessableEntity, err)
	}
	r := record{Version: recordVersion, Program: program, Elastic: program.Settings["parallelism"] == "", Attached: submission.Attached, Job: api.Job{
		Summary:       api.Summary{ID: program.ID, Name: program.Name, Status: api.Created, Submitted: time.Now().UTC()},
		CheckpointDir: rules.CheckpointDir, Progress: api.Progress{Share: -1},
	}}
	if !r.Elastic {
		r.Job.Parallelism = rules.Parallelism
	}
	return s.accept(r)
}

func (s *server) accept(r record) (*job, error) {
	limit, remedy := maxLiveJobs, ""
	if s.host != nil && s.host.Limits().Jobs < limit {
		limit, remedy = s.host.Limits().Jobs, ": "+s.host.Limits().Remedy
	}
	if live := s.liveJobs(); len(live) >= limit {
		return nil, web.Refuse(http.StatusTooManyRequests, fmt.Errorf("the cluster has %s running or waiting, which is its limit%s", english.Plural(len(live), "job", ""), remedy))
	}
	s.filing.RLock()
	defer s.filing.RUnlock()
	j := s.newJob(r)
	err := cmp.Or(s.archiveUploads(&r.Program), os.Mkdir(j.home, 0o700))
	if err == nil {
		err = cmp.Or(j.openTapes(), j.update(func(*record) {}), daemondir.SyncFolder(s.folder))
	}
	if err != nil {
		return nil, web.Refuse(http.StatusInternalServerError, errors.Join(err, j.forget()))
	}
	s.mu.Lock()
	s.jobs = append(s.jobs, j)
	s.mu.Unlock()
	if platforms := j.platforms(); platforms != nil {
		for _, m := range s.taskManagers(nil) {
			if !slices.Contains(platforms, m.Platform) {
				j.logger.Warn("the job has no binary for a TaskManager, and keeps off it", "taskmanager", m.ID, "platform", m.Platform)
			}
		}
	}
	s.start(j, false)
	return j, nil
}

func (s *server) checkProgram(submission api.Submission) error {
	texts := slices.Concat(submission.Args, []string{submission.Folder}, slices.Collect(maps.Values(submission.Settings)))
	switch {
	case (submission.Builtin == "") == (len(submission.Binaries) == 0):
		return errors.New("a job is either a builtin or has binaries")
	case submission.Builtin != "" && !slices.Contains(s.Builtins, submission.Builtin):
		return fmt.Errorf("the cluster has no built-in job %q, only %s", submission.Builtin, strings.Join(s.Builtins, ", "))
	case submission.Folder != "" && !filepath.IsAbs(submission.Folder):
		return fmt.Errorf("the folder %q is not an absolute path", submission.Folder)
	case slices.ContainsFunc(texts, func(text string) bool { return strings.ContainsRune(text, 0) }):
		return errors.New("no argument or setting can hold a NUL")
	}
	for name, hash := range submission.Files {
		_, err := s.findUpload(hash)
		if err := cmp.Or(api.CheckFileName(name), err); err != nil {
			return err
		}
		for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
			if _, taken := submission.Files[folder]; taken {
				return fmt.Errorf("%s cannot be both a shipped file and the folder of %s", folder, name)
			}
		}
	}
	return nil
}

// checkBinaries returns the hash for each platform, if the cluster can run the job with those.
func (s *server) checkBinaries(hashes []string) (map[string]string, error) {
	if len(hashes) == 0 {
		return nil, nil
	}
	binaries := map[string]string{}
	for _, hash := range hashes {
		path, err := s.findUpload(hash)
		platform, known := s.platforms.Load(hash)
		if err == nil && !known {
			platform, err = blobs.Inspect(path)
		}
		if err != nil {
			return nil, err
		}
		s.platforms.Store(hash, platform)
		binaries[platform.(string)] = hash
	}
	built := slices.Sorted(maps.Keys(binaries))
	mismatch := func(whose, platform string) error {
		return fmt.Errorf("it is built for %s, and %s %s: give the Go package's folder, which is built for every node", strings.Join(built, " and "), whose, platform)
	}
	if binaries[blobs.Platform] == "" {
		return nil, mismatch("the JobManager, which runs its coordinator, is", blobs.Platform)
	}
	if all := s.taskManagers(nil); len(all) > 0 && len(s.taskManagers(built)) == 0 {
		return nil, mismatch("no TaskManager is: "+all[0].ID+" is", all[0].Platform)
	}
	return binaries, nil
}
