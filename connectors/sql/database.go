// Package sql reads tables, looks rows up and upserts them, through database/sql.
//
//	import _ "github.com/jackc/pgx/v5/stdlib"
//
//	type User struct {
//		ID      int64 `sql:",key"`
//		Country string
//	}
//
//	db := sql.Open(env, "pgx", "secret:db")
//	users := sql.Read[User](db, "users")
//
// A row is a struct. Each exported field is a column, named in snake_case or by its
// tag, and the fields tagged key identify the row. The SQL is PostgreSQL's. Values
// are always parameters, and names are always quoted.
package sql

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/sluice-engine/sluice/dataflow"
)

// Database is where tables are. Each subtask that uses it has one connection.
type Database struct {
	env        *dataflow.Env
	driver     string
	dataSource func() (string, error)
	patience   time.Duration
}

// Patience has [Open] ride out an outage for so long. The default is 10 minutes.
func Patience(d time.Duration) dataflow.Option {
	return dataflow.NewOption("sql.Patience", func(db *Database) { db.patience = d })
}

// Open names a database by a driver that the job imports, and a data source name
// or "secret:NAME" for a --secret that has one. It does not connect. It takes [Patience].
func Open(env *dataflow.Env, driver, dataSource string, options ...dataflow.Option) *Database {
	db := &Database{env, driver, func() (string, error) { return dataSource, nil }, 10 * time.Minute}
	if name, isSecret := strings.CutPrefix(dataSource, "secret:"); isSecret {
		db.dataSource = env.Secret(name).Value
	} else if isTypedPassword(dataSource) {
		env.Fail(dataflow.Usagef("the database's password is among the job's arguments, which are shown and stored: give secret:NAME and --secret NAME=env:VARIABLE"))
	}
	if !slices.Contains(sql.Drivers(), driver) {
		env.Fail(fmt.Errorf("there is no database driver %q: import one, as in _ \"github.com/jackc/pgx/v5/stdlib\" for \"pgx\"", driver))
	} else if len(dataflow.ApplyOptions(db, options)) > 0 {
		env.Fail(errors.New("sql.Open takes no option but sql.Patience"))
	}
	return db
}

func isTypedPassword(dataSource string) bool {
	return regexp.MustCompile(`://[^/:@]*:.*@|\bpassword\s*=`).MatchString(dataSource) &&
		slices.ContainsFunc(os.Args, func(arg string) bool { return strings.Contains(arg, dataSource) })
}
