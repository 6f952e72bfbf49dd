// Command manage starts and stops the servers that the connectors are tested against.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/sluice-engine/sluice/internal/services"
	"github.com/sluice-engine/sluice/internal/services/javaclient"
)

func main() {
	if err := manage(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func manage(args []string) (err error) {
	switch {
	case len(args) > 0 && args[0] == "up":
		if err = services.Up(context.Background(), args[1:]...); err == nil {
			fmt.Println("the servers are ready; for their addresses: . .services/env")
		}
		return err
	case len(args) == 1 && args[0] == "down":
		return services.Down()
	case len(args) == 3 && args[0] == "topic":
		java, err := javaclient.Start()
		if err != nil {
			return err
		}
		defer java.Close()
		_, err = java.Do("create", args[1], args[2], 2)
		return err
	}
	return errors.New("usage: manage up [SYSTEM...] | down | topic NAME PARTITIONS")
}
