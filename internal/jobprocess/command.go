package jobprocess

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/blobs"
	"github.com/sluice-engine/sluice/internal/protocol"
	"github.com/sluice-engine/sluice/internal/settings"
)

// prepare gives the program its variables, and some more.
func prepare(site Site, program protocol.Program, shipped string, more []string) (*exec.Cmd, error) {
	for name, hash := range program.Files {
		path, err := site.Find(hash)
		if err = cmp.Or(api.CheckFileName(name), err); err != nil {
			return nil, err
		}
		name = filepath.Join(shipped, name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(name), 0o700), os.Link(path, name)); err != nil {
			return nil, err
		}
	}
	path, err := os.Executable()
	args := []string{path, "run", program.Builtin}
	if program.Builtin == "" {
		path, err = site.Find(program.Binaries[blobs.Platform])
		args = []string{program.Name}
	}
	env := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "SLUICE_") || strings.HasPrefix(v, "PWD=") })
	env = append(env, more...)
	for name, value := range program.Settings {
		env = append(env, settings.Variable(name)+"="+value)
	}
	return &exec.Cmd{Path: path, Args: slices.Concat(args, program.Args), Env: append(env, childVariable+"=1", "PWD="+program.Folder), Dir: program.Folder}, err
}

func (p *Process) start(command *exec.Cmd, folder string, take func(protocol.Message)) error {
	say := func(level, text string) {
		take(protocol.Message{Body: protocol.Log{Time: time.Now().UTC(), Level: level, Message: text}})
	}
	if info, err := os.Stat(command.Dir); err != nil || !info.IsDir() {
		if command.Dir != "" {
			say("WARN", fmt.Sprintf("%s has no folder %s, so a relative path names nothing there", p.title, command.Dir))
		}
		// A folder that has been removed takes no file, where any other would swallow output.
		command.Dir = filepath.Join(folder, "nowhere")
		if err := os.Mkdir(command.Dir, 0o700); err != nil {
			return err
		}
		defer os.Remove(command.Dir)
	}
	printed, printing, err := os.Pipe()
	if err != nil {
		return err
	}
	defer printing.Close()
	command.Stdout, command.Stderr, command.ExtraFiles, command.SysProcAttr = printing, printing, p.childEnds, childAttributes()
	started := make(chan error)
	go func() {
		defer close(p.exited)
		defer printed.Close()
		// The child is killed when the thread that started it ends.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		running, err := startWhenWritten(command)
		command.Process = running.Process
		if started <- err; err != nil {
			return
		}
		var copying sync.WaitGroup
		copying.Go(func() { p.copyLines(printed, func(line string) { say("OUTPUT", line) }) })
		_ = running.Wait() // the state says all
		p.state = running.ProcessState
		_ = printed.SetReadDeadline(time.Now().Add(100 * time.Millisecond)) // its own children may have the pipe still
		copying.Wait()
	}()
	return <-started
}

// startWhenWritten waits out another child that is between fork and exec, and has the binary open from its download.
func startWhenWritten(command *exec.Cmd) (*exec.Cmd, error) {
	for tries := 0; ; tries++ {
		try := &exec.Cmd{
			Path: command.Path, Args: command.Args, Env: command.Env, Dir: command.Dir,
			Stdout: command.Stdout, Stderr: command.Stderr, ExtraFiles: command.ExtraFiles, SysProcAttr: command.SysProcAttr,
		}
		if err := try.Start(); !errors.Is(err, syscall.ETXTBSY) || tries == 100 {
			return try, err
		}
		time.Sleep(10 * time.Millisecond)
	}
}
