package hdfs

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"syscall"

	"github.com/colinmarc/hdfs/v2"

	"github.com/sluice-engine/sluice/internal/storage/remote"
)

// exception is what a NameNode has thrown.
type exception interface {
	error
	hdfs.Error
}

// explain turns the library's error into a short one, which is a refusal unless it may pass.
func (c *Cluster) explain(err error) error {
	if named, ok := errors.AsType[*fs.PathError](err); ok {
		err = named.Err
	}
	if thrown, ok := errors.AsType[exception](err); ok {
		return explainException(thrown)
	}
	switch {
	case err == fs.ErrPermission: //nolint:errorlint // a socket's EPERM is not meant
		return remote.Refuse(fmt.Errorf("%w to the user %s (HADOOP_USER_NAME names another)", err, c.options.User))
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrExist), errors.Is(err, fs.ErrInvalid), hdfs.IsErrWritePipelineFailed(err):
		return remote.Refuse(err)
	case err != nil && strings.Contains(err.Error(), "StandbyException"): // which the library does not wrap
		return errors.New("no NameNode is active")
	}
	return err
}

func explainException(thrown exception) error {
	class := thrown.Exception()[strings.LastIndexByte(thrown.Exception(), '.')+1:]
	said, _, _ := strings.Cut(thrown.Message(), "\n") // a stack trace follows
	err := fmt.Errorf("%s: %s", class, said)
	switch {
	case slices.Contains([]string{"RetriableException", "SafeModeException", "NotReplicatedYetException", "ObserverRetryOnActiveException"}, class):
		return err
	case class == "FileNotFoundException":
		err = fs.ErrNotExist
	case class == "FileAlreadyExistsException":
		err = fs.ErrExist
	case class == "ParentNotDirectoryException":
		err = syscall.ENOTDIR
	case class == "AccessControlException":
		err = fmt.Errorf("%w: %s", fs.ErrPermission, strings.TrimPrefix(said, "Permission denied: "))
	}
	return remote.Refuse(err)
}
