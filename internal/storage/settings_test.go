package storage_test

import (
	"cmp"
	"encoding/pem"
	"fmt"
	"io/fs"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/sluice-engine/sluice/internal/storage"
)

const secret = "the-secret-of-these-tests"

func wantSaid(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) || strings.Contains(err.Error(), "\n") || strings.Contains(err.Error(), secret) {
			t.Fatalf("got the error %v, want one line with %q and no secret", err, part)
		}
	}
}

func written(t *testing.T, name, content string) (path string) {
	path = filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func properties(settings ...string) (site string) {
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		site += fmt.Sprintf("<property><name>%s</name><value>%s</value></property>", name, value)
	}
	return site
}

func setHadoopSite(t *testing.T, settings ...string) {
	t.Setenv("HADOOP_CONF_DIR", filepath.Dir(written(t, "core-site.xml", "<configuration>"+properties(settings...)+"</configuration>")))
}

func TestHadoopSettings(t *testing.T) {
	t.Setenv("SITE", "east")
	for settings, want := range map[string]string{
		"fs.defaultFS=hdfs://Head": "hdfs://head:8020/a",
		"fs.defaultFS=hdfs://${service} service=${env.SITE} dfs.nameservices=east dfs.namenode.rpc-address.east=head": "hdfs://east/a",
		"fs.defaultFS=file:///":                       "core-site.xml of HADOOP_CONF_DIR, or name the NameNode",
		"fs.defaultFS=hdfs://head dfs.blocksize=huge": `dfs.blocksize is "huge"`,
		"hadoop.security.authentication=kerberos":     "kerberos, which Sluice does not support",
		"broken=<": "reading Hadoop's configuration",
	} {
		setHadoopSite(t, strings.Fields(settings)...)
		if store, path, err := storage.For(t.Context(), "hdfs:///a"); err != nil {
			wantSaid(t, err, want)
		} else if store.URI(path) != want {
			t.Errorf("with %s it is %s, want %s", settings, store.URI(path), want)
		}
	}
}

// setS3 leaves no AWS variable but an endpoint, credentials and those given.
func setS3(t *testing.T, endpoint string, variables ...string) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	none := filepath.Join(t.TempDir(), "none")
	for _, variable := range append([]string{
		"AWS_ENDPOINT_URL=" + endpoint, "AWS_REGION=here", "AWS_ACCESS_KEY_ID=own", "AWS_SECRET_ACCESS_KEY=" + secret,
		"AWS_CONFIG_FILE=" + none, "AWS_SHARED_CREDENTIALS_FILE=" + none,
	}, variables...) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}

func TestWhereS3CredentialsComeFrom(t *testing.T) {
	signers := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/role" {
			fmt.Fprintf(w, `{"AccessKeyId": "role", "SecretAccessKey": %q, "Expiration": "2100-01-01T00:00:00Z"}`, secret)
			return
		}
		signer, _, _ := strings.Cut(strings.TrimPrefix(r.Header.Get("Authorization"), "AWS4-HMAC-SHA256 Credential="), "/")
		signers <- signer
		w.WriteHeader(http.StatusForbidden)
	}))
	defer server.Close()
	const unset = "AWS_ACCESS_KEY_ID= AWS_SECRET_ACCESS_KEY= "
	file := "AWS_SHARED_CREDENTIALS_FILE=" + written(t, "credentials", "[work]\naws_access_key_id = filed\naws_secret_access_key = "+secret)
	damaged := "AWS_SHARED_CREDENTIALS_FILE=" + written(t, "credentials", "[default]\n"+secret)
	for _, c := range []struct{ variables, signer, said string }{
		{file + " AWS_PROFILE=work", "own", "AccessDenied to the credentials in AWS_ACCESS_KEY_ID"},
		{unset + file + " AWS_PROFILE=work", "filed", `the AWS profile "work"`},
		{unset + file, "", "no credentials"},
		{unset, "", "no credentials"},
		{unset + "AWS_CONTAINER_CREDENTIALS_FULL_URI=" + server.URL + "/role", "role", "this machine's role"},
		{unset + file + " AWS_PROFILE=play", "-", `the AWS profile "play" cannot be read`},
		{unset + damaged, "-", `the AWS profile "default" cannot be read`},
		{"AWS_ACCESS_KEY_ID=", "-", "only one of"},
		{"AWS_ENDPOINT_URL_S3=http://me:" + secret + "@127.0.0.1:1", "-", "a scheme and a host alone"},
	} {
		setS3(t, server.URL, strings.Fields(c.variables)...)
		store, path, err := storage.For(t.Context(), "s3://bucket/a")
		signer := "-"
		if err == nil {
			_, err = store.List(t.Context(), path)
			wantCause(t, err, fs.ErrPermission)
			signer = <-signers
		}
		if wantSaid(t, err, c.said); signer != c.signer {
			t.Errorf("with %s the request was signed by %q, want %q", c.variables, signer, c.signer)
		}
	}
}

func TestAnObjectCanBeClosedWhenItCanBeSyncedNoMore(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if number, _ := strconv.Atoi(r.URL.Query().Get("partNumber")); number > 10_000 {
			w.WriteHeader(http.StatusBadRequest)
		}
		fmt.Fprint(w, "<Result><UploadId>1</UploadId></Result>")
	}))
	defer server.Close()
	setS3(t, server.URL)
	file := at(t.Context(), t, "s3://bucket").stage("f", "")
	var err error
	for err == nil {
		_, err = file.Write([]byte{0})
		err = cmp.Or(err, file.Sync())
	}
	wantCause(t, err, storage.ErrMustClose)
	must(t, file.Close())
}

func TestS3OverTLS(t *testing.T) {
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ErrorLog = log.New(t.Output(), "", 0)
	server.StartTLS()
	defer server.Close()
	bundle := written(t, "bundle", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	for bundle, said := range map[string]string{"": "unknown authority", bundle: `has no bucket "bucket"`} {
		setS3(t, server.URL, "AWS_CA_BUNDLE="+bundle)
		p := at(t.Context(), t, "s3://bucket/a")
		_, err := p.Stat(p.ctx, p.dir)
		wantSaid(t, err, "s3://bucket/a", server.URL, said)
	}
}
