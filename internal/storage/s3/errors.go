package s3

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"slices"

	"github.com/minio/minio-go/v7"

	"github.com/sluice-engine/sluice/internal/storage/remote"
)

// explain turns the library's error into a short one, which is a refusal unless it may pass.
func (b *Bucket) explain(err error) error {
	if reply, ok := errors.AsType[minio.ErrorResponse](err); ok {
		return b.explainReply(reply)
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted || errors.Is(err, http.ErrSchemeMismatch) {
		return remote.Refuse(fmt.Errorf("%s: %w", b.endpoint, err))
	}
	return err
}

func (b *Bucket) explainReply(reply minio.ErrorResponse) error {
	err := fmt.Errorf("%s says %s: %s", b.endpoint, reply.Code, reply.Error())
	passing := []string{"RequestTimeout", "ConditionalRequestConflict", "OperationAborted", "InternalError", "SlowDown", "BadDigest"}
	switch status := reply.StatusCode; {
	case slices.Contains(passing, reply.Code), status == http.StatusTooManyRequests, status >= 500 && status != http.StatusNotImplemented:
		return err
	case reply.Code == minio.NoSuchBucket:
		// This is not fs.ErrNotExist, which a writer takes for a folder that it may make.
		err = fmt.Errorf("%s has no bucket %q", b.endpoint, b.name)
	case status == http.StatusNotFound:
		err = fs.ErrNotExist
	case status == http.StatusPreconditionFailed:
		err = fs.ErrExist
	case status == http.StatusForbidden:
		err = fmt.Errorf("%w: %s says %s to %s", fs.ErrPermission, b.endpoint, reply.Code, b.identity)
	case reply.Region != "" && (status == http.StatusMovedPermanently || reply.Code == minio.AuthorizationHeaderMalformed):
		err = fmt.Errorf("the bucket is in the region %s: set AWS_REGION to that", reply.Region)
	}
	return remote.Refuse(err)
}
