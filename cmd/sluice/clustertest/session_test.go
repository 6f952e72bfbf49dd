//go:build services

package clustertest

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-engine/sluice/internal/api"
	"github.com/sluice-engine/sluice/internal/hadoop"
	"github.com/sluice-engine/sluice/internal/services"
)

// session is an application on YARN. Its commands go to it, and have no token but the one that they find.
type session struct {
	*cluster
	files remote
	id    string
}

var applicationID = regexp.MustCompile(`application_\d+_\d+`)

func onYARN(t *testing.T) remote {
	r := newRemote(t, "HDFS_URI")
	r.check(services.Load("yarn"))
	return r
}

func (r remote) startSession(flags string) session {
	r.Helper()
	return r.sessionIn(r.run("sluice yarn session start " + flags))
}

func (r remote) sessionIn(printed string) session {
	r.Helper()
	s := session{files: r, id: applicationID.FindString(printed)}
	s.cluster = &cluster{site: r.with("SLUICE_JOBMANAGER=yarn://" + s.id), alone: r.site}
	r.Cleanup(func() { s.alone.run("sluice yarn session stop " + s.id) })
	return s
}

func (s site) get(url string) string {
	s.Helper()
	response, err := http.Get(url)
	s.check(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	s.check(err)
	return string(body)
}

// askYARN uses Hadoop's own REST API, of whichever ResourceManager is active.
func askYARN[T any](s site, path string) (answer T) {
	s.Helper()
	direct := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	s.await("a ResourceManager's answer to "+path, func() bool {
		return slices.ContainsFunc(strings.Split(os.Getenv("YARN_URLS"), ","), func(url string) bool {
			response, err := direct.Get(url + "/ws/v1/cluster/" + path)
			if err != nil {
				return false
			}
			defer response.Body.Close()
			return response.StatusCode == http.StatusOK && json.NewDecoder(response.Body).Decode(&answer) == nil
		})
	})
	return answer
}

type application struct {
	State, FinalStatus, Name, User, Queue, Diagnostics, TrackingURL string
	RunningContainers, NumNonAMContainerPreempted                   int
}

func (s session) application() application {
	s.Helper()
	return askYARN[struct{ App application }](s.site, "apps/"+s.id).App
}

func (s session) awaitContainers(count int) {
	s.Helper()
	s.await("YARN to count the containers", func() bool { return s.application().RunningContainers == count })
}

func (s session) members() []api.TaskManager {
	s.Helper()
	return decode[struct{ Members []api.TaskManager }](s.site, "sluice status --json").Members
}

func (s session) staging() string {
	user, err := hadoop.User()
	s.check(err)
	return "/user/" + user + "/.sluice/" + s.id
}

// processes lists the command lines and variables of those in the application's containers.
func (s session) processes() (all []string) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		variables, _ := os.ReadFile("/proc/" + entry.Name() + "/environ") // it may have ended, or be no process
		if strings.Contains(string(variables), "CONTAINER_ID=") && strings.Contains(string(variables), "/appcache/"+s.id) {
			command, _ := os.ReadFile("/proc/" + entry.Name() + "/cmdline")
			all = append(all, string(command)+string(variables))
		}
	}
	return all
}

// expectGone checks how the application has ended, and that nothing of it is left.
func (s session) expectGone(finalStatus string) {
	s.Helper()
	s.await("the application's end", func() bool { return s.application().FinalStatus != "UNDEFINED" })
	if app := s.application(); app.FinalStatus != finalStatus {
		s.Fatalf("the application is %+v, want %s", app, finalStatus)
	}
	s.await("its containers' end", func() bool { return s.application().RunningContainers <= 0 && s.processes() == nil })
	s.await("its staging folder to go", func() bool {
		_, err := s.files.store.Stat(s.Context(), s.staging())
		return errors.Is(err, fs.ErrNotExist)
	})
}
