package kafka

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/segmentio/kafka-go/sasl/plain"
	"github.com/segmentio/kafka-go/sasl/scram"

	"github.com/sluice-engine/sluice/connectors/kafka/internal/broker"
	"github.com/sluice-engine/sluice/dataflow"
	"github.com/sluice-engine/sluice/internal/secrets"
)

const (
	// firstPatience is for a job's first contact, when an outage is most likely a wrong address.
	firstPatience = 10 * time.Second
	// briefPatience is for what can wait for another time, and holds up checkpoints meanwhile.
	briefPatience = 3 * time.Second
)

// security names credentials. They are read by the process that connects, and never stored.
type security struct {
	useTLS          bool
	ca, cert, key   string
	mechanism, user string
	// password is a reference, and secret what it names if it starts with secret:.
	password string
	secret   *dataflow.Secret
}

func (s *security) securityKeys() keys {
	return keys{
		"tls": oneOf(&s.useTLS, truth), "ca": text(&s.ca), "cert": text(&s.cert), "key": text(&s.key), "user": text(&s.user),
		"sasl": oneOf(&s.mechanism, map[string]string{"plain": "plain", "scram-sha-256": "256", "scram-sha-512": "512"}),
		"password": func(value string) error {
			if s.password = value; !secrets.IsReference(value) && !strings.HasPrefix(value, "secret:") {
				return errors.New("expected env:VARIABLE or file:PATH, or secret:NAME for a --secret, since an address is shown and stored")
			}
			return nil
		},
	}
}

func (s *security) checkSecurity() error {
	if (s.mechanism == "") != (s.user == "") || (s.user == "") != (s.password == "") {
		return errors.New("sasl, user and password go together")
	} else if s.key != "" && s.cert == "" {
		return errors.New("key needs cert")
	}
	return nil
}

func (s *security) findSecret(env *dataflow.Env) {
	if name, isSecret := strings.CutPrefix(s.password, "secret:"); isSecret {
		s.secret = new(env.Secret(name))
	}
}

func (s *security) readPassword() (string, error) {
	if s.secret != nil {
		return s.secret.Value()
	}
	password, err := secrets.Read(s.password)
	if err != nil {
		err = fmt.Errorf("the password for Kafka is missing: %w", err)
	}
	return password, err
}

func (s *security) loadTLS() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if s.ca != "" {
		content, err := os.ReadFile(s.ca)
		if config.RootCAs = x509.NewCertPool(); err != nil || !config.RootCAs.AppendCertsFromPEM(content) {
			return nil, cmp.Or(err, fmt.Errorf("%s has no certificate in PEM form", s.ca))
		}
	}
	if s.cert != "" {
		own, err := tls.LoadX509KeyPair(s.cert, cmp.Or(s.key, s.cert))
		if err != nil {
			return nil, fmt.Errorf("the certificate %s cannot be used: %w", s.cert, err)
		}
		config.Certificates = []tls.Certificate{own}
	}
	return config, nil
}

func (s *security) load(config *broker.Config) (err error) {
	if s.useTLS || s.ca != "" || s.cert != "" {
		config.TLS, err = s.loadTLS()
	}
	if err != nil || s.mechanism == "" {
		return err
	}
	password, err := s.readPassword()
	if config.SASL = (plain.Mechanism{Username: s.user, Password: password}); err != nil || s.mechanism == "plain" {
		return err
	}
	if config.SASL, err = scram.Mechanism(map[string]scram.Algorithm{"256": scram.SHA256, "512": scram.SHA512}[s.mechanism], s.user, password); err != nil {
		return errors.New("the user or the password has a character that SCRAM forbids") // the library's error repeats them
	}
	return nil
}

// connect returns a client, which its caller closes.
func (a *address) connect(ctx context.Context, logger *slog.Logger, patience time.Duration) (*broker.Client, error) {
	config := broker.Config{Brokers: a.brokers, Patience: min(patience, a.patience), Logger: logger}
	err := a.load(&config)
	return broker.New(ctx, config), dataflow.Permanent(err)
}

// connectFrom is connect for a subtask, whose status then tells of an outage.
func (a *address) connectFrom(ctx context.Context, s *dataflow.Subtask, patience time.Duration) (*broker.Client, error) {
	client, err := a.connect(ctx, s.Logger(), patience)
	client.Stall = s.Stall
	return client, err
}

// with lends the coordinator a client.
func (a *address) with(c *dataflow.Coordinator, patience time.Duration, use func(*broker.Client) error) error {
	client, err := a.connect(c.Context(), c.Logger(), patience)
	if err != nil {
		return err
	}
	defer client.Close()
	return use(client)
}

// patienceAtStart is short in a job's first run.
func (a *address) patienceAtStart(run dataflow.RunID) time.Duration {
	if run.Epoch <= 1 {
		return firstPatience
	}
	return a.patience
}
