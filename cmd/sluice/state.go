package main

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/sluice-engine/sluice/internal/checkpoint"
	"github.com/sluice-engine/sluice/internal/savepoints"
)

func stateCommand() *cobra.Command {
	var asJSON bool
	inspect := &cobra.Command{
		Use: "inspect DIR", Short: "Check a checkpoint folder or savepoint, and show what it holds", Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			stored, err := checkpoint.Read(command.Context(), savepoints.Newest(command.Context(), args[0]))
			if err == nil {
				err = stored.Verify(command.Context())
			}
			if err != nil {
				return failed(err)
			}
			if !asJSON {
				_, err := fmt.Print(stored.Summary().Text())
				return failed(err)
			}
			encoder := json.NewEncoder(os.Stdout)
			encoder.SetIndent("", "  ")
			return failed(encoder.Encode(stored.Summary()))
		},
	}
	inspect.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	command := &cobra.Command{
		Use: "state", Short: "Look into checkpoints and savepoints", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(inspect)
	return command
}
