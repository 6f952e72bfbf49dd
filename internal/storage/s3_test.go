//go:build services

package storage_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"sync"
	"testing"
	"testing/iotest"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// behindProxy is a place on the real server, whose replies pass through a function.
func behindProxy(t *testing.T, after func(*http.Response) error) place {
	server, err := url.Parse(os.Getenv("AWS_ENDPOINT_URL_S3"))
	must(t, err)
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host = server.Scheme, server.Host
		},
		ModifyResponse: after, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
	})
	t.Cleanup(proxy.Close)
	t.Setenv("AWS_ENDPOINT_URL_S3", proxy.URL)
	return stores["s3"](t)
}

// cutShort breaks off every object after 200 kB.
func cutShort(r *http.Response) error {
	if r.Request.Method == http.MethodGet && r.ContentLength > 200_000 {
		r.Body = struct {
			io.Reader
			io.Closer
		}{io.MultiReader(io.LimitReader(r.Body, 200_000), iotest.ErrReader(io.ErrUnexpectedEOF)), r.Body}
	}
	return nil
}

func TestLostRepliesFromS3ChangeNothing(t *testing.T) {
	var seen sync.Map
	p := behindProxy(t, func(r *http.Response) error {
		if _, again := seen.LoadOrStore(r.Request.Method+r.Request.URL.String(), true); !again {
			return errors.New("lost")
		}
		return cutShort(r)
	})
	content := noise(6 << 20)
	file := p.stage("f", string(content))
	must(t, errors.Join(file.Close(), p.Create(p.ctx, p.dir+"/g", []byte("own"))))
	must(t, p.Publish(p.ctx, file.Ticket()))
	seen.Clear()
	wantCause(t, p.Create(p.ctx, p.dir+"/g", []byte("own")), fs.ErrExist)
	p.want(fmt.Sprintf("f=%s g=own", content))
}

func TestAnObjectThatIsReplacedWhileItIsReadIsNotMixed(t *testing.T) {
	p := behindProxy(t, cutShort)
	must(t, p.Create(p.ctx, p.dir+"/f", noise(1<<20)))
	file, err := p.Open(p.ctx, p.dir+"/f", 0)
	must(t, err)
	defer file.Close()
	must(t, errors.Join(p.Remove(p.ctx, p.dir+"/f"), p.Create(p.ctx, p.dir+"/f", make([]byte, 1<<20))))
	_, err = io.ReadAll(file)
	wantSaid(t, err, p.URI(p.dir+"/f"), "replaced")
}

func TestAServerWithoutConditionalWritesIsRefused(t *testing.T) {
	p := behindProxy(t, func(r *http.Response) error {
		if r.StatusCode == http.StatusPreconditionFailed {
			r.StatusCode = http.StatusOK
		}
		return nil
	})
	_, err := p.Lock(p.ctx, p.dir)
	wantSaid(t, err, "ignores If-None-Match")
	p.want("")
}

func TestS3SaysWhatIsWrong(t *testing.T) {
	owner := stores["s3"](t)
	must(t, owner.Create(owner.ctx, owner.dir+"/f", nil))
	uri, endpoint := owner.URI(owner.dir), os.Getenv("AWS_ENDPOINT_URL_S3")
	for _, c := range []struct{ uri, key, secret, said string }{
		{"s3://absent/a", "sluice", os.Getenv("AWS_SECRET_ACCESS_KEY"), `has no bucket "absent"`},
		{uri, "sluice", secret, "SignatureDoesNotMatch to the credentials in AWS_ACCESS_KEY_ID"},
		{uri, "nobody", secret, "InvalidAccessKeyId"},
	} {
		setS3(t, endpoint, "AWS_REGION=", "AWS_ACCESS_KEY_ID="+c.key, "AWS_SECRET_ACCESS_KEY="+c.secret)
		p := at(t.Context(), t, c.uri)
		_, err := p.Stat(p.ctx, p.dir)
		wantSaid(t, err, c.uri, endpoint, c.said)
	}
	setS3(t, endpoint, "AWS_ACCESS_KEY_ID=reader", "AWS_SECRET_ACCESS_KEY="+os.Getenv("S3_READER_SECRET"))
	p := at(t.Context(), t, uri)
	p.want("f=")
	_, err := p.Stage(p.ctx, p.dir+"/g")
	wantSaid(t, err, uri+"/g", "permission denied")
}

func TestAListOfMoreThanAPage(t *testing.T) {
	t.Parallel()
	p := stores["s3"](t)
	const count = 1010
	for i := range count {
		must(t, p.Create(p.ctx, fmt.Sprintf("%s/%04d +", p.dir, i), nil))
	}
	infos, err := p.List(p.ctx, p.dir)
	if must(t, err); len(infos) != count || infos[count-1].Name != "1009 +" {
		t.Fatalf("%d objects were listed", len(infos))
	}
	must(t, p.RemoveAll(p.ctx, p.dir))
	p.want("")
}

func TestNoUploadOutlivesItsMarker(t *testing.T) {
	p := stores["s3"](t)
	server, err := url.Parse(os.Getenv("AWS_ENDPOINT_URL_S3"))
	must(t, err)
	client, err := minio.NewCore(server.Host, &minio.Options{Creds: credentials.NewStaticV4("sluice", os.Getenv("AWS_SECRET_ACCESS_KEY"), "")})
	must(t, err)
	wantUploads := func(want int) {
		t.Helper()
		found, err := client.ListMultipartUploads(p.ctx, "sluice", p.dir[1:], "", "", "", 1000)
		if must(t, err); len(found.Uploads) != want {
			t.Fatalf("%d uploads are open, want %d", len(found.Uploads), want)
		}
	}
	must(t, errors.Join(p.stage("f", "one").Close(), p.stage("sub/g", "two").Sync()))
	wantUploads(2)
	p.discardLeftovers()
	wantUploads(1)
	must(t, p.RemoveAll(p.ctx, p.dir))
	wantUploads(0)
}
