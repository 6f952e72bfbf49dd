package services

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

// Postgres is the name of PostgreSQL's server.
const Postgres = "postgres/server"

// startPostgres starts a server with the user sluice, who has a password and the database postgres.
func startPostgres(ctx context.Context, folder string) (map[string]string, error) {
	program, env, err := Debian(ctx, "/usr/lib/postgresql/*/bin/postgres", "postgresql")
	if err != nil {
		return nil, err
	}
	launch := slices.Concat([]string{"env"}, env)
	if os.Geteuid() == 0 { // which PostgreSQL refuses
		launch = append(launch, "unshare", "--user", "--map-user=1000", "--map-group=1000")
	}
	data, password, passwordFile, port := pathOf(Postgres, "data"), rand.Text(), filepath.Join(folder, "password"), freePorts(1)[0]
	if err := errors.Join(
		os.WriteFile(passwordFile, []byte(password), 0o600),
		define(Postgres, server{
			Args:    slices.Concat(launch, []string{program, "-D", data, "-h", "127.0.0.1", "-p", strconv.Itoa(port), "-k", ""}),
			Address: loopback(port), Says: "ready to accept connections", Stale: filepath.Join(data, "postmaster.pid"),
		}),
		run(ctx, slices.Concat(launch, []string{
			filepath.Join(filepath.Dir(program), "initdb"), "-D", data, "-U", "sluice", "--pwfile", passwordFile, "-A", "scram-sha-256", "-E", "UTF8", "--no-locale", "--no-sync",
		})...),
	); err != nil {
		return nil, err
	}
	return map[string]string{"POSTGRES_URL": fmt.Sprintf("postgres://sluice:%s@%s/postgres?sslmode=disable", password, loopback(port))}, start(ctx, Postgres)
}
