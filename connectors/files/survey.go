package files

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"

	"github.com/sluice-engine/sluice/internal/storage"
)

// contents is what an output folder holds, with its subfolders, as one job sees it.
type contents struct {
	jobs []string // the ids that the job has had

	own, earlier                 []string // part files of this job, and of others
	ownReceipts, earlierReceipts []string
	staged                       []storage.Leftover // by any job
	folders                      []string           // each before its parent
}

func (f *folder) survey(ctx context.Context, jobs ...string) (contents, error) {
	found := contents{jobs: jobs}
	err := f.surveyDir(ctx, &found, f.dir, false)
	return found, err
}

// surveyDir adds one folder to found. A separate folder is within the output of
// another job, which is none of this one's business.
func (f *folder) surveyDir(ctx context.Context, found *contents, dir string, separate bool) error {
	top := dir == f.dir
	infos, err := f.store.List(ctx, dir)
	if errors.Is(err, fs.ErrNotExist) || !top && errors.Is(err, fs.ErrPermission) {
		return nil
	}
	if err != nil {
		return err
	}
	staged, err := f.store.ListStaged(ctx, dir)
	if err != nil {
		return err
	}
	found.staged = append(found.staged, staged...)
	separate = separate || !top && slices.ContainsFunc(infos, marksOutput)
	for _, info := range infos {
		name := path.Join(dir, info.Name)
		switch {
		case !info.Dir:
			found.addFile(name, top, separate)
		case !info.Link && !isHidden(info.Name) && !f.others[f.store.URI(name)]:
			if err := f.surveyDir(ctx, found, name, separate); err != nil {
				return err
			}
			found.folders = append(found.folders, name)
		}
	}
	return ctx.Err()
}

func marksOutput(info storage.Info) bool {
	_, _, isReceipt := parseReceiptName(info.Name)
	return isReceipt || info.Name == successName
}

func (c *contents) addFile(name string, top, separate bool) {
	base := path.Base(name)
	writer, isPart := writerOf(base)
	owner, _, isReceipt := parseReceiptName(base)
	switch {
	case isPart && slices.Contains(c.jobs, writer.Job):
		c.own = append(c.own, name)
	case isPart && !separate, top && anyPartPattern.MatchString(base):
		c.earlier = append(c.earlier, name)
	case top && isReceipt && slices.Contains(c.jobs, owner):
		c.ownReceipts = append(c.ownReceipts, name)
	case top && isReceipt:
		c.earlierReceipts = append(c.earlierReceipts, name)
	}
}

// stagedUpTo returns what the job staged in this epoch or earlier.
func (c *contents) stagedUpTo(epoch int64) []storage.Ticket {
	var tickets []storage.Ticket
	for _, leftover := range c.staged {
		name := path.Base(leftover.Path)
		writer, ok := writerOf(name)
		if !ok {
			writer.Job, _, ok = parseReceiptName(name)
		}
		if ok && slices.Contains(c.jobs, writer.Job) && writer.Epoch <= epoch {
			tickets = append(tickets, leftover.Ticket)
		}
	}
	return tickets
}
