package power

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func scripted(t *testing.T, script, timeout string) *Meter {
	folder := t.TempDir()
	must(t, os.WriteFile(filepath.Join(folder, "watts.sh"), []byte(script), 0o600))
	return open(t, "kind: command, command: [sh, watts.sh], timeout: "+timeout, folder, named("b", "a")...)
}

func TestCommandPrintsWatts(t *testing.T) {
	wantWatts(t, once(t, scripted(t, "echo ' 41.5 W'", "1m")), 41.5)
	wantWatts(t, once(t, scripted(t, `test "$PEEL_HOSTS" = "a b" && echo 7`, "1m")), 7)
}

func TestCommandThatFailsLeavesAGap(t *testing.T) {
	for script, reason := range map[string]string{
		"echo 5; echo secret >&2; exit 3": "exit status 3",
		"echo secret":                     "one number",
		"echo 1; echo 2":                  "one number",
		"":                                "one number",
		"echo 0":                          "gives 0 W",
		"echo -4":                         "gives -4 W",
		"echo NaN":                        "gives NaN W",
		"echo inf":                        "gives +Inf W",
	} {
		sample := once(t, scripted(t, script, "1m"))
		wantGap(t, sample, reason)
		if strings.Contains(sample.Error, "secret") {
			t.Errorf("the output is in %q", sample.Error)
		}
	}
	wantGap(t, once(t, scripted(t, "sleep 600; echo 5", "50ms")), "no reading within 50ms")
}
