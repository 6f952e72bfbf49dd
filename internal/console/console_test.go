package console

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func written(t *testing.T, terminal bool, use func(*Console)) string {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), "out"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	use(&Console{out: file, terminal: terminal})
	text, err := os.ReadFile(file.Name())
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestTheBarIsDrawnOnlyOnATerminalAndGivesWayToLines(t *testing.T) {
	const line = "warning: odd \uFFFD[2J (file: a)\n"
	for terminal, want := range map[bool]string{true: clearLine + "[=====               ]  25%  1s" + clearLine + line, false: line} {
		if got := written(t, terminal, func(c *Console) {
			c.Progress(0.25, "1s")
			c.Logger().Warn("odd \x1b[2J", "file", "a")
		}); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAClosedPipeIsToldFromOtherErrors(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	reader.Close()
	if _, err := New(writer).Beside(writer).Write([]byte("x")); !errors.Is(err, ErrClosed) {
		t.Fatalf("got %v", err)
	}
}
