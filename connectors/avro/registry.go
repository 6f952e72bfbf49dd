package avro

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/hamba/avro/v2"
	"github.com/hamba/avro/v2/registry"

	"github.com/sluice-engine/sluice/connectors/kafka"
	"github.com/sluice-engine/sluice/dataflow"
)

const (
	requestTimeout = 10 * time.Second
	// noSuchSchema is the registry's code for an id that it has not given out.
	noSuchSchema = 40403
)

type schemaRegistry struct {
	client func() (*registry.Client, error)
}

func newRegistry(env *dataflow.Env, address string) *schemaRegistry {
	var secret *dataflow.Secret
	if name, isSecret := strings.CutPrefix(address, "secret:"); isSecret {
		secret = new(env.Secret(name))
	} else if parsed, err := parseURL(address); err != nil || parsed.User != nil {
		env.Fail(dataflow.Usagef("a schema registry is given as http://HOST:PORT or, if that needs a password, as secret:NAME"))
	}
	return &schemaRegistry{sync.OnceValues(func() (*registry.Client, error) {
		var err error
		if secret != nil {
			address, err = secret.Value()
		}
		parsed, invalid := parseURL(address)
		if err = cmp.Or(err, invalid); err != nil {
			return nil, err
		}
		password, _ := parsed.User.Password()
		credentials := registry.WithBasicAuth(parsed.User.Username(), password)
		parsed.User = nil
		return registry.NewClient(parsed.String(), credentials, registry.WithHTTPClient(&http.Client{Timeout: requestTimeout}))
	})}
}

func parseURL(address string) (*url.URL, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, errors.New("its address is no http or https URL")
	}
	return parsed, nil
}

// schemaOf blames a record only for an id that the registry says it does not know.
func (r *schemaRegistry) schemaOf(id int) (schema avro.Schema, err error) {
	client, err := r.client()
	if err == nil {
		schema, err = client.GetSchema(context.Background(), id)
	}
	if refusal, _ := errors.AsType[registry.Error](err); refusal.Code == noSuchSchema {
		return nil, fmt.Errorf("the registry has no schema %d", id)
	} else if err != nil {
		return nil, fmt.Errorf("%w: the registry did not give schema %d: %s", kafka.ErrUnavailable, id, err.Error())
	}
	return schema, nil
}

func (r *schemaRegistry) register(subject, schema string) (id int, err error) {
	client, err := r.client()
	if err == nil {
		id, _, err = client.CreateSchema(context.Background(), url.PathEscape(subject), schema)
	}
	if err != nil {
		return 0, fmt.Errorf("the registry did not take the schema for %s: %s", subject, err.Error())
	}
	return id, nil
}
