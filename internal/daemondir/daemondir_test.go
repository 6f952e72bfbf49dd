package daemondir

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// claimVariable has the test's binary act as a daemon, since a lock keeps out only other processes.
const claimVariable = "DAEMONDIR_TEST_CLAIM"

func TestMain(m *testing.M) {
	path := os.Getenv(claimVariable)
	if path == "" {
		os.Exit(m.Run())
	}
	dir, err := Claim(path)
	if fmt.Println(err); err == nil {
		_, _ = io.Copy(io.Discard, os.Stdin)
		_ = dir.Close()
	}
}

// startDaemon returns a process that has claimed a folder, and what came of that.
func startDaemon(t *testing.T, path string) (*exec.Cmd, string) {
	self, _ := os.Executable()
	daemon := exec.CommandContext(t.Context(), self)
	daemon.Env = append(os.Environ(), claimVariable+"="+path)
	_, inErr := daemon.StdinPipe()
	out, outErr := daemon.StdoutPipe()
	if err := errors.Join(inErr, outErr, daemon.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = daemon.Wait() })
	said, _ := bufio.NewReader(out).ReadString('\n')
	return daemon, strings.TrimSpace(said)
}

func wantHolder(t *testing.T, path string, want int) {
	t.Helper()
	if holder, err := Holder(path); holder != want || err != nil {
		t.Errorf("process %d has it, want %d: %v", holder, want, err)
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func TestAFolderIsOneDaemonsUntilThatDies(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "dir")
	wantHolder(t, path, 0)
	daemon, _ := startDaemon(t, path)
	wantHolder(t, path, daemon.Process.Pid)
	kept, scratch := filepath.Join(path, "job"), filepath.Join(path, scratchName, "spill")
	if err := errors.Join(os.WriteFile(kept, nil, 0o600), os.WriteFile(scratch, nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	if _, err := Claim(path); !strings.Contains(fmt.Sprint(err), "another daemon is using "+path) || !exists(scratch) {
		t.Fatalf("a second claim leaves the scratch file: %v, and gives %v", exists(scratch), err)
	}

	_, _ = daemon.Process.Kill(), daemon.Wait()
	wantHolder(t, path, 0)
	dir, err := Claim(path)
	if err != nil {
		t.Fatal(err)
	}
	defer dir.Close()
	if exists(scratch) || !exists(dir.Scratch) || !exists(kept) {
		t.Error("the next claim must empty the scratch folder, and only that")
	}
	if info, _ := os.Stat(path); info.Mode().Perm() != 0o700 {
		t.Errorf("its mode is %v", info.Mode())
	}
}

func TestAClaimLeavesAUsersScratchFolderAlone(t *testing.T) {
	path := t.TempDir()
	theirs := filepath.Join(path, "scratch", "results")
	if err := os.MkdirAll(theirs, 0o700); err != nil {
		t.Fatal(err)
	}
	if _, said := startDaemon(t, path); said != "<nil>" || !exists(theirs) {
		t.Errorf("the claim gives %s, and leaves the user's folder: %v", said, exists(theirs))
	}
}

func TestAReleasedFolderIsFreeForAnother(t *testing.T) {
	t.Chdir(t.TempDir())
	dir, err := Claim("relative")
	if err != nil || !filepath.IsAbs(dir.Path) {
		t.Fatalf("got %+v, %v", dir, err)
	}
	if _, said := startDaemon(t, dir.Path); !strings.Contains(said, "another daemon") {
		t.Errorf("while it is held: %s", said)
	}
	if err := dir.Close(); err != nil {
		t.Fatal(err)
	}
	if _, said := startDaemon(t, dir.Path); said != "<nil>" {
		t.Errorf("once it is released: %s", said)
	}
}

func TestWriteFileReplacesAllOrNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "job")
	if err := errors.Join(os.WriteFile(path+".new", []byte("left by a crash"), 0o600), WriteFile(path, []byte("first")), WriteFile(path, []byte("next"))); err != nil {
		t.Fatal(err)
	}
	// A folder in the way makes the write fail.
	if err := os.Mkdir(path+".new", 0o700); err != nil || WriteFile(path, []byte("lost")) == nil {
		t.Fatalf("the write did not fail: %v", err)
	}
	if content, err := os.ReadFile(path); string(content) != "next" {
		t.Errorf("it has %q: %v", content, err)
	}
}
