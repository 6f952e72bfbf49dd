package archive

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func claimed(t *testing.T, folder string) (*Archive, []string) {
	t.Helper()
	a, err := Claim(t.Context(), folder, Claimant{})
	check(t, err)
	records, err := a.Records(t.Context())
	check(t, err)
	var contents []string
	for _, record := range records {
		contents = append(contents, string(record.Content))
	}
	return a, contents
}

func TestADeposedLeaderIsToldAndOutranked(t *testing.T) {
	folder := t.TempDir()
	first, _ := claimed(t, folder)
	for _, content := range []string{"a created", "a running", "b running", "c ended"} {
		check(t, first.SaveRecord(t.Context(), content[:1], []byte(content)))
	}
	check(t, first.Forget(t.Context(), "c"))
	second, found := claimed(t, folder)
	if strings.Join(found, ",") != "a running,b running" || second.Term <= first.Term {
		t.Fatalf("term %d found %q", second.Term, found)
	}
	check(t, second.SaveRecord(t.Context(), "a", []byte("a resumed")))
	if err := first.SaveRecord(t.Context(), "a", []byte("a failed")); !errors.Is(err, ErrDeposed) || !errors.Is(first.Confirm(t.Context()), ErrDeposed) {
		t.Errorf("the deposed leader's write gave %v", err)
	}
	if _, found = claimed(t, folder); strings.Join(found, ",") != "a resumed,b running" {
		t.Errorf("the third found %q", found)
	}
}

func TestAFolderOfALaterFormatIsRefused(t *testing.T) {
	for content, want := range map[string]string{`{"version":2}`: "format version 2", `{"vers`: "damaged", `{}`: "damaged"} {
		folder := t.TempDir()
		check(t, errors.Join(os.Mkdir(folder+"/terms", 0o700), os.WriteFile(folder+"/terms/0000000004", []byte(content), 0o600)))
		if _, err := Claim(t.Context(), folder, Claimant{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", content, err)
		}
	}
}

func TestAFolderIsOneClustersUntilThatIsRenamed(t *testing.T) {
	folder := t.TempDir()
	for i, step := range []struct {
		by   Claimant
		want error
	}{
		{Claimant{}, nil},
		{Claimant{Cluster: "a"}, nil},
		{Claimant{Cluster: "b"}, OtherClusterError{"a"}},
		{Claimant{}, nil},
		{Claimant{Cluster: "b", Former: "c"}, OtherClusterError{"a"}},
		{Claimant{Cluster: "b", Former: "a"}, nil},
		{Claimant{Cluster: "b", Former: "a"}, nil},
		{Claimant{Cluster: "a"}, OtherClusterError{"b"}},
	} {
		_, checked := Check(t.Context(), folder, step.by)
		if _, err := Claim(t.Context(), folder, step.by); !errors.Is(err, step.want) || !errors.Is(checked, step.want) {
			t.Fatalf("step %d gave %v and then %v, want %v", i, checked, err, step.want)
		}
	}
}

// writer is one leader's copy of a job's file.
type writer struct {
	*Mirror
	content []byte
}

const file = "spool/part 1.2"

func restored(t *testing.T, folder string) *writer {
	a, _ := claimed(t, folder)
	m, err := a.Restore(t.Context(), "job", t.TempDir())
	check(t, errors.Join(err, os.MkdirAll(filepath.Join(m.home, "spool"), 0o700)))
	content, _ := os.ReadFile(filepath.Join(m.home, file)) // there may be none
	return &writer{m, content}
}

func (w *writer) add(t *testing.T, chance *rand.Rand, most int) error {
	for range 1 + chance.IntN(most) {
		w.content = append(w.content, byte(chance.Uint32()))
	}
	check(t, os.WriteFile(filepath.Join(w.home, file), w.content, 0o600))
	return w.Save(t.Context(), map[string]int64{file: int64(len(w.content))})
}

// Deposed leaders write on, before and after their successors do.
func TestWhatWasSavedIsRestoredWhateverDeposedLeadersWrite(t *testing.T) {
	for seed := range uint64(8) {
		chance, folder := rand.New(rand.NewPCG(seed, 0)), t.TempDir()
		var saved []byte
		var deposed []*writer
		for range 4 {
			w := restored(t, folder)
			if !bytes.HasPrefix(w.content, saved) {
				t.Fatalf("seed %d: %d bytes were saved, and are not the start of the %d restored", seed, len(saved), len(w.content))
			}
			for range chance.IntN(8) {
				if len(deposed) > 0 && chance.IntN(2) == 0 {
					if err := deposed[chance.IntN(len(deposed))].add(t, chance, 300); !errors.Is(err, ErrDeposed) {
						t.Fatalf("seed %d: a deposed leader's write gave %v", seed, err)
					}
				} else {
					check(t, w.add(t, chance, 100))
					saved = bytes.Clone(w.content)
				}
			}
			deposed = append(deposed, w)
		}
	}
}

func TestAFileIsKeptInFewPieces(t *testing.T) {
	chance, folder := rand.New(rand.NewPCG(1, 0)), t.TempDir()
	w := restored(t, folder)
	for range 100 {
		check(t, w.add(t, chance, 50))
	}
	if pieces, _ := os.ReadDir(w.folder); len(pieces) > 12 {
		t.Errorf("100 writes have left %d pieces", len(pieces))
	}
	w.content = append(w.content, make([]byte, 2*pieceSize)...)
	if check(t, w.add(t, chance, 1)); !bytes.Equal(restored(t, folder).content, w.content) {
		t.Error("a file of several whole pieces was not restored")
	}
}
