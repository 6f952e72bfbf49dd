package dataflow_test

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-engine/sluice/connectors/values"
	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

// blabbing tells of its secret wherever it can.
func blabbing(seen *string) definition {
	return func(env *dataflow.Env) error {
		secret := env.Secret("key")
		values.Collect(op.MapWith(values.Slice(env, []int{1}, dataflow.Parallelism(1)), func(s *dataflow.Subtask) (func(int) (int, error), error) {
			*seen, _ = secret.Value()
			s.Logger().With("with", *seen).Warn("says "+*seen, "secret", secret, "bytes", []byte(*seen), slog.Group("group", "error", fmt.Errorf("in %s", *seen)))
			s.Counter("calls to " + *seen).Add(1)
			return nil, fmt.Errorf("failed with %s", *seen)
		}))
		return nil
	}
}

func TestASecretReachesTheJobAndNeitherItsLogNorItsError(t *testing.T) {
	const value = "open sesame"
	path := filepath.Join(t.TempDir(), "key")
	t.Setenv("THE_KEY", value)
	if err := os.WriteFile(path, []byte("\ufeff"+value+"\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, reference := range []string{"env:THE_KEY", "file:" + path} {
		var seen string
		log := &logBook{}
		result, err := dataflow.Run(t.Context(), blabbing(&seen), dataflow.WithSecret("key", reference), dataflow.WithLogger(slog.New(slog.NewJSONHandler(log, nil))))
		if said := fmt.Sprint(err, log, result.Counters); seen != value || len(result.Counters) != 1 || strings.Contains(said, "sesame") || !strings.Contains(said, "failed with [secret key]") || !strings.Contains(said, "says [secret key]") {
			t.Errorf("the job saw %q, and said %s", seen, said)
		}
	}
}

func TestAMissingSecretFailsAtTheStartByName(t *testing.T) {
	for want, options := range map[string][]dataflow.RunOption{
		"the job needs the secret key":                           nil,
		"the secret key is missing: the variable NO_KEY is not":  {dataflow.WithSecret("key", "env:NO_KEY")},
		"the secret key is missing: open no-key: no such file":   {dataflow.WithSecret("key", "file:no-key")},
		"the secret key is missing: /dev/zero is over 64 KiB":    {dataflow.WithSecret("key", "file:/dev/zero")},
		"as NAME=env:VARIABLE or NAME=file:PATH, never as its v": {dataflow.WithSecret("key", "sesame")},
	} {
		seen := "nothing"
		if _, err := dataflow.Run(t.Context(), blabbing(&seen), options...); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "sesame") || seen != "nothing" {
			t.Errorf("the job saw %q and gave %v, want %q", seen, err, want)
		}
	}
}
