package s3

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/sluice-engine/sluice/internal/storage/remote"
)

// connect makes a client from the variables that AWS's own tools read. It sends nothing.
func (b *Bucket) connect() error {
	given := cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), "https://s3.amazonaws.com")
	endpoint, err := url.Parse(strings.TrimSuffix(given, "/"))
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" || endpoint.String() != endpoint.Scheme+"://"+endpoint.Host {
		// The value may hold a password.
		return errors.New("AWS_ENDPOINT_URL_S3 or AWS_ENDPOINT_URL must be a scheme and a host alone, as in https://s3.example.com:9000")
	}
	options := &minio.Options{Secure: endpoint.Scheme == "https", Region: cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")), MaxRetries: 1}
	transport, err := newTransport(options.Secure)
	if err != nil {
		return err
	}
	options.Transport, b.endpoint = transport, endpoint.String()
	if options.Creds, b.identity, err = findCredentials(); err != nil {
		return err
	}
	b.client, err = minio.NewCore(endpoint.Host, options)
	return err
}

func newTransport(secure bool) (*http.Transport, error) {
	transport, err := minio.DefaultTransport(secure)
	if err != nil {
		return nil, err
	}
	transport.DialContext, transport.ResponseHeaderTimeout = remote.Dial, 0
	if bundle := os.Getenv("AWS_CA_BUNDLE"); bundle != "" && secure {
		certificates, err := os.ReadFile(bundle)
		if err != nil {
			return nil, fmt.Errorf("AWS_CA_BUNDLE: %w", err)
		}
		if transport.TLSClientConfig.RootCAs = x509.NewCertPool(); !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(certificates) {
			return nil, fmt.Errorf("AWS_CA_BUNDLE: %s holds no certificate", bundle)
		}
	}
	return transport, nil
}

// findCredentials also says where they are from, for the message of a refusal.
func findCredentials() (_ *credentials.Credentials, identity string, _ error) {
	key, secret := os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY")
	switch {
	case key != "" && secret != "":
		return credentials.NewStaticV4(key, secret, os.Getenv("AWS_SESSION_TOKEN")), "the credentials in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY", nil
	case key != "" || secret != "":
		return nil, "", errors.New("only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set")
	}
	profile, shared := os.Getenv("AWS_PROFILE"), credentials.NewFileAWSCredentials("", "")
	identity = fmt.Sprintf("the credentials of the AWS profile %q", cmp.Or(profile, "default"))
	value, err := shared.GetWithContext(nil)
	switch {
	case err == nil && value.AccessKeyID != "":
		return shared, identity, nil
	case profile != "" || err != nil && !errors.Is(err, fs.ErrNotExist) && !strings.HasSuffix(err.Error(), "does not exist"):
		// The cause may quote a line of the file.
		return nil, "", fmt.Errorf("%s cannot be read: check them with aws configure list", identity)
	case hasRole():
		role := &credentials.IAM{Client: &http.Client{Transport: &http.Transport{DialContext: remote.Dial}}}
		if cmp.Or(roleVariables()...) == "" {
			role.Endpoint = os.Getenv("AWS_EC2_METADATA_SERVICE_ENDPOINT")
		}
		return credentials.New(role), "the credentials of this machine's role", nil
	}
	return credentials.NewStaticV4("", "", ""), "no credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY", nil
}

// roleVariables are set by EKS and ECS.
func roleVariables() []string {
	return []string{os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE"), os.Getenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"), os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI")}
}

// hasRole leaves EC2's metadata service alone unless asked: elsewhere its address is somebody else's.
func hasRole() bool {
	disabled := strings.ToLower(os.Getenv("AWS_EC2_METADATA_DISABLED"))
	return cmp.Or(roleVariables()...) != "" || disabled == "false" || disabled == "" && os.Getenv("AWS_EC2_METADATA_SERVICE_ENDPOINT") != ""
}
