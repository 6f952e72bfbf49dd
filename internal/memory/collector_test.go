package memory

import (
	"runtime/debug"
	"testing"
)

func TestTheStartEndsWithGosSettingOrTheProgramsOwn(t *testing.T) {
	afterStart.Stop()
	defer debug.SetGCPercent(100)
	for during, want := range map[int]int{startPercent: 100, 50: 50, 400: 400, -1: -1} {
		debug.SetGCPercent(during)
		endStart(100)
		if got := debug.SetGCPercent(100); got != want {
			t.Errorf("from %d, the setting became %d, want %d", during, got, want)
		}
	}
}
