package jobprocess

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestMain(m *testing.M) {
	if IsChild() {
		_, err := Attach() // it waits for a Begin that never comes
		panic(err)
	}
	m.Run()
}

func TestAProcessThatIsNoLongerWantedExitsWithoutAWord(t *testing.T) {
	p, err := New("the child")
	if err != nil {
		t.Fatal(err)
	}
	var said strings.Builder
	child := exec.Command(os.Args[0])
	child.Env, child.ExtraFiles, child.Stderr = append(child.Environ(), childVariable+"=1"), p.childEnds, &said
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	if _, err := p.Receive(); err != nil {
		t.Error(err)
	}
	p.Kill()
	if err := child.Wait(); child.ProcessState.ExitCode() != 1 || said.Len() > 0 {
		t.Errorf("it ended with %v, and said %q", err, &said)
	}
}
