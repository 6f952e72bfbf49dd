// Command manage starts and stops the servers that the connectors are tested against.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/sluice-engine/sluice/internal/services"
)

func main() {
	err := errors.New("usage: manage up [SYSTEM...] | down")
	if args := os.Args[1:]; len(args) > 0 && args[0] == "up" {
		if err = services.Up(context.Background(), args[1:]...); err == nil {
			fmt.Println("the servers are ready; for their addresses: . .services/env")
		}
	} else if len(args) == 1 && args[0] == "down" {
		err = services.Down()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
