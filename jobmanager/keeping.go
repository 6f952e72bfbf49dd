package jobmanager

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/sluice-engine/sluice/internal/blobs"
	"github.com/sluice-engine/sluice/internal/daemondir"
	"github.com/sluice-engine/sluice/internal/jobprocess"
	"github.com/sluice-engine/sluice/internal/protocol"
	"github.com/sluice-engine/sluice/jobmanager/internal/archive"
)

// Without an archive, a job's home has all that a later JobManager needs. With one,
// the home is only a working copy, which goes with the term.

const (
	recordName = "job.json"
	// epochFolder stands in for a --checkpoint-dir.
	epochFolder = "epochs"
)

// readRecords begins the term. Release removes its working copies.
func (s *server) readRecords() (all []archive.Record, release func(), err error) {
	if s.SharedDir == "" {
		s.folder = filepath.Join(s.dir.Path, "jobs")
		all, err = readLocalRecords(s.folder)
		return all, func() {}, err
	}
	if s.folder, err = os.MkdirTemp(s.dir.Scratch, "term-"); err == nil {
		s.archive, err = archive.Claim(s.closing, s.SharedDir, s.claimant())
	}
	if err == nil {
		all, err = s.archive.Records(s.closing)
	}
	return all, func() { _ = os.RemoveAll(s.folder) }, err
}

func readLocalRecords(folder string) (all []archive.Record, err error) {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name(), recordName)
		if !entry.IsDir() {
			continue
		} else if content, err := os.ReadFile(path); err == nil {
			all = append(all, archive.Record{URI: path, Content: content})
		} else if !errors.Is(err, fs.ErrNotExist) { // or it was never accepted
			return nil, err
		}
	}
	return all, err
}

func (j *job) storeRecord(content []byte) error {
	if s := j.server; s.archive != nil {
		return s.heed(s.archive.SaveRecord(s.closing, j.Program.ID, content))
	}
	return daemondir.WriteFile(filepath.Join(j.home, recordName), content)
}

func (j *job) epochs() string {
	if s := j.server; s.archive != nil {
		return s.archive.Epochs(j.Program.ID)
	}
	return filepath.Join(j.home, epochFolder)
}

// dropWorkingFiles is for a job that is on record as ended. What it fails to remove goes with the job.
func (j *job) dropWorkingFiles() {
	_, _ = os.RemoveAll(filepath.Join(j.home, jobprocess.SpoolFolder)), os.RemoveAll(filepath.Join(j.home, epochFolder))
	j.copying.Lock()
	defer j.copying.Unlock()
	if s := j.server; j.mirror != nil {
		_, _ = s.archive.ForgetEpochs(s.closing, j.Program.ID), j.mirror.Drop(s.closing, jobprocess.SpoolFolder)
	}
}

func (j *job) forget() (err error) {
	if s := j.server; s.archive != nil {
		err = s.archive.Forget(s.closing, j.Program.ID)
	}
	return errors.Join(err, os.RemoveAll(j.home))
}

func uploadsOf(program *protocol.Program) []string {
	return slices.AppendSeq(slices.Collect(maps.Values(program.Binaries)), maps.Values(program.Files))
}

func (s *server) archiveUploads(program *protocol.Program) error {
	for _, hash := range uploadsOf(program) {
		path, err := s.findUpload(hash)
		if err == nil && s.archive != nil {
			err = s.archive.SaveFile(s.closing, hash, path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// findUpload returns a local path, and fetches a file that was uploaded to an earlier leader.
func (s *server) findUpload(hash string) (string, error) {
	path, found := s.uploads.Find(hash)
	if !found && s.archive != nil && blobs.IsHash(hash) {
		content, err := s.archive.OpenFile(s.closing, hash)
		if err == nil {
			defer content.Close()
			return path, s.uploads.Put(hash, content)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
	}
	if !found {
		return "", fmt.Errorf("no file with the SHA-256 %q has been uploaded", hash)
	}
	return path, nil
}

func (s *server) sweepUploads() {
	if !s.filing.TryLock() {
		return // until the next job ends
	}
	defer s.filing.Unlock()
	needed := map[string]bool{}
	for _, j := range s.liveJobs() {
		for _, hash := range uploadsOf(&j.Program) {
			needed[hash] = true
		}
	}
	if s.uploads.Sweep(needed); s.archive != nil {
		if err := s.heed(s.archive.SweepFiles(s.closing, needed)); err != nil && s.closing.Err() == nil {
			s.Logger.Warn("old uploads were not removed", "cause", err)
		}
	}
}
