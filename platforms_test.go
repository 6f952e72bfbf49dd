package sluice_test

import (
	"os"
	"testing"

	"golang.org/x/tools/go/packages"
)

// Checking types takes a tenth of the time of compiling.
func TestTheCommandsTypesHoldOnMacOS(t *testing.T) {
	if testing.Short() {
		t.Skip("it reads every library's source")
	}
	loaded, err := packages.Load(&packages.Config{Mode: packages.LoadAllSyntax, Env: append(os.Environ(), "GOOS=darwin", "GOARCH=arm64", "CGO_ENABLED=0")}, "./cmd/sluice")
	if err != nil || len(loaded) != 1 || packages.PrintErrors(loaded) > 0 {
		t.Errorf("it does not build: %v", err)
	}
}
