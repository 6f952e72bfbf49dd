package services

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// objectStore serves S3_URI.
const objectStore = "s3/seaweedfs"

// s3Users has the secrets of one user who may do anything, and of one who may only read.
const s3Users = `{"identities": [
	{"name": "sluice", "credentials": [{"accessKey": "sluice", "secretKey": %q}], "actions": ["Admin", "Read", "List", "Write"]},
	{"name": "reader", "credentials": [{"accessKey": "reader", "secretKey": %q}], "actions": ["Read", "List"]}
]}`

// seaweedFS returns its program, from conda-forge if the machine has micromamba. Building it takes some minutes more.
func seaweedFS(ctx context.Context) (string, error) {
	const built, source = "seaweedfs=4.18", "github.com/seaweedfs/seaweedfs@v0.0.0-20261109003541-7506e5f91cd6"
	if _, err := exec.LookPath("micromamba"); err == nil {
		folder, err := fetched([]string{built}, func(folder string) error {
			return run(ctx, "micromamba", "create", "--quiet", "--yes", "--prefix", folder+"/env", "--override-channels", "--channel", "conda-forge", built)
		})
		return folder + "/env/bin/weed", err
	}
	folder, err := fetched([]string{source}, func(folder string) error {
		// go install refuses a module that replaces another.
		return run(ctx, "sh", "-ec", `cd "$1"; go mod download "$2"; go build -C "$(go env GOMODCACHE)/$2" -o "$1/weed" ./weed`, "sh", folder, source)
	})
	return folder + "/weed", err
}

// startS3 starts SeaweedFS, and makes one bucket.
func startS3(ctx context.Context, _ string) (map[string]string, error) {
	weed, err := seaweedFS(ctx)
	if err != nil {
		return nil, err
	}
	secret, readerSecret, ports := rand.Text(), rand.Text(), freePorts(8)
	args := []string{
		weed, "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false",
		"-master.volumeSizeLimitMB=1024", "-volume.max=64", "-volume.minFreeSpace=100MiB", "-filer.localSocket=filer.socket",
		"-s3", "-s3.config=users.json", "-s3.port.iceberg=0", "-s3.localSocket=s3.socket",
	}
	for i, part := range []string{"s3", "filer", "volume", "master"} {
		args = append(args, fmt.Sprintf("-%s.port=%d", part, ports[2*i]), fmt.Sprintf("-%s.port.grpc=%d", part, ports[2*i+1]))
	}
	// It would take a user from the variables of a shell that has sourced another start's.
	s := server{Args: args, Env: []string{"AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY="}, Address: loopback(ports[0])}
	if err := errors.Join(define(objectStore, s), os.WriteFile(pathOf(objectStore, "users.json"), fmt.Appendf(nil, s3Users, secret, readerSecret), 0o600)); err != nil {
		return nil, err
	}
	if err := start(ctx, objectStore); err != nil {
		return nil, err
	}
	const region, bucket = "us-east-1", "sluice"
	client, err := minio.New(s.Address, &minio.Options{Creds: credentials.NewStaticV4("sluice", secret, ""), Region: region})
	if err != nil {
		return nil, err
	}
	if err := client.MakeBucket(ctx, bucket, minio.MakeBucketOptions{}); err != nil {
		return nil, err
	}
	// It takes requests some seconds before it has a volume to write to.
	if _, err := client.PutObject(ctx, bucket, "ready", strings.NewReader("?"), 1, minio.PutObjectOptions{}); err != nil {
		return nil, err
	}
	return map[string]string{
		"S3_URI": "s3://" + bucket, "AWS_ENDPOINT_URL_S3": "http://" + s.Address, "AWS_REGION": region,
		"AWS_ACCESS_KEY_ID": "sluice", "AWS_SECRET_ACCESS_KEY": secret, "AWS_SESSION_TOKEN": "", "S3_READER_SECRET": readerSecret,
	}, client.RemoveObject(ctx, bucket, "ready", minio.RemoveObjectOptions{})
}
