// Package s3 is the objects and multipart uploads of a bucket, with timeouts,
// retries, and conditional writes that know their own result after a lost reply.
package s3

import (
	"bytes"
	"context"
	"crypto/md5"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"github.com/sluice-engine/sluice/internal/storage/remote"
)

// Bucket is one bucket. A key is a path without its first slash.
type Bucket struct {
	name, endpoint, identity string
	client                   *minio.Core
	server                   remote.Server
	// sending bounds the parts that are in memory only to be sent.
	sending chan struct{}
}

var buckets sync.Map // by name and environment

// Named returns a bucket, which need not exist.
func Named(name string) (*Bucket, error) {
	key := strings.Join(append(slices.DeleteFunc(os.Environ(), func(v string) bool { return !strings.HasPrefix(v, "AWS_") }), name), "\x00")
	known, ok := buckets.Load(key)
	if !ok {
		if s3utils.CheckValidBucketName(name) != nil {
			return nil, fmt.Errorf("%q is not the name of a bucket, as in s3://bucket/data", name)
		}
		b := &Bucket{name: name, sending: make(chan struct{}, max(4, runtime.GOMAXPROCS(0)))}
		if err := b.connect(); err != nil {
			return nil, err
		}
		b.server.Name = "the S3 server at " + b.endpoint
		known, _ = buckets.LoadOrStore(key, b)
	}
	return known.(*Bucket), nil
}

// URI names a key in any process.
func (b *Bucket) URI(key string) string { return "s3://" + b.name + "/" + key }

// ask repeats a request until the server has answered it, and names the key in an error.
func ask[T any](ctx context.Context, b *Bucket, op, key string, request func(context.Context) (T, error)) (T, error) {
	result, err := remote.Call(ctx, &b.server, func(ctx context.Context) (T, error) {
		result, err := request(ctx)
		return result, b.explain(err)
	})
	if err != nil {
		err = &fs.PathError{Op: op, Path: b.URI(key), Err: err}
	}
	return result, err
}

// Object describes an object or, in a list, the prefix of some. Then its key ends in a slash.
type Object = minio.ObjectInfo

// Head describes an object. Its reply has no body, so a missing bucket looks like a
// missing key, and all refusals alike.
func (b *Bucket) Head(ctx context.Context, key string) (Object, error) {
	return ask(ctx, b, "stat", key, func(ctx context.Context) (Object, error) {
		return b.client.StatObject(ctx, b.name, key, minio.StatObjectOptions{})
	})
}

// List describes the objects under a prefix: all if deep, or else down to the next slash.
func (b *Bucket) List(ctx context.Context, prefix string, deep bool) ([]Object, error) {
	return b.list(ctx, minio.ListObjectsOptions{Prefix: prefix, Recursive: deep})
}

// HasAny reports whether there is an object under a prefix.
func (b *Bucket) HasAny(ctx context.Context, prefix string) (bool, error) {
	found, err := b.list(ctx, minio.ListObjectsOptions{Prefix: prefix, Recursive: true, MaxKeys: 1})
	return len(found) > 0, err
}

func (b *Bucket) list(ctx context.Context, options minio.ListObjectsOptions) ([]Object, error) {
	return ask(ctx, b, "list", options.Prefix, func(ctx context.Context) (found []Object, err error) {
		for object := range b.client.ListObjectsIter(ctx, b.name, options) {
			if object.Err != nil {
				return nil, object.Err
			}
			if found = append(found, object); len(found) == options.MaxKeys {
				break
			}
		}
		return found, ctx.Err() // a cancelled listing just ends
	})
}

// writerKey is the metadata by which a write knows its object from another's.
const writerKey = "Sluice-Writer"

func markedBy(writer string) minio.PutObjectOptions {
	// The MD5 sum guards the content, at less cost than signing it.
	return minio.PutObjectOptions{UserMetadata: map[string]string{writerKey: writer}, DisableContentSha256: true}
}

func md5Of(data []byte) string {
	sum := md5.Sum(data)
	return base64.StdEncoding.EncodeToString(sum[:])
}

// Create makes an object, or fails with fs.ErrExist.
func (b *Bucket) Create(ctx context.Context, key string, data []byte) error {
	writer, attempts := rand.Text(), 0
	options := markedBy(writer)
	options.SetMatchETagExcept("*")
	_, err := ask(ctx, b, "create", key, func(ctx context.Context) (minio.UploadInfo, error) {
		attempts++
		return b.client.PutObject(ctx, b.name, key, bytes.NewReader(data), int64(len(data)), md5Of(data), "", options)
	})
	if attempts > 1 && errors.Is(err, fs.ErrExist) {
		return b.unlessOwn(ctx, key, writer, err)
	}
	return err
}

// unlessOwn returns taken if the object at key is another writer's.
func (b *Bucket) unlessOwn(ctx context.Context, key, writer string, taken error) error {
	there, err := b.Head(ctx, key)
	if errors.Is(err, fs.ErrNotExist) || err == nil && there.UserMetadata[writerKey] != writer {
		return taken
	}
	return err
}

// Remove removes objects, whether or not they exist.
func (b *Bucket) Remove(ctx context.Context, keys ...string) error {
	if len(keys) == 0 {
		return nil
	}
	_, err := ask(ctx, b, "remove", keys[0], func(ctx context.Context) (none struct{}, err error) {
		if len(keys) == 1 {
			return none, b.client.RemoveObject(ctx, b.name, keys[0], minio.RemoveObjectOptions{})
		}
		results, err := b.client.RemoveObjectsWithIter(ctx, b.name, func(yield func(Object) bool) {
			for i := 0; i < len(keys) && yield(Object{Key: keys[i]}); {
				i++
			}
		}, minio.RemoveObjectsOptions{})
		if err != nil {
			return none, err
		}
		for result := range results {
			if result.Err != nil {
				return none, result.Err
			}
		}
		return none, ctx.Err()
	})
	return err
}
