package memory

import "testing"

func TestAProgramRunsOnAfterSheddingItsCode(t *testing.T) {
	for range 2 {
		if ShedCode() == 0 {
			t.Error("nothing was shed")
		}
	}
}
