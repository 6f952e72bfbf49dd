package secure

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// newUser gives the test a home with no token.
func newUser(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv(TokenVariable, "")
}

func TestTheFirstStartsMakeOneTokenForItsOwnerAlone(t *testing.T) {
	newUser(t)
	if _, err := FindToken(""); !strings.Contains(fmt.Sprint(err), "set SLUICE_TOKEN or give --token-file") {
		t.Errorf("with no token: %v", err)
	}
	tokens := make([]Token, 8)
	var starts sync.WaitGroup
	for i := range tokens {
		starts.Go(func() { tokens[i], _ = EnsureToken("") })
	}
	starts.Wait()
	found, err := FindToken("")
	if err != nil || len(found) < minExposedToken || !slices.Equal(slices.Compact(tokens), []Token{found}) {
		t.Fatalf("they made %q, and %q is found: %v", tokens, found, err)
	}
	file, _ := tokenPath("")
	for _, path := range []string{file, filepath.Dir(file)} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is open to others: %v, %v", path, info, err)
		}
	}
	if entries, _ := os.ReadDir(filepath.Dir(file)); len(entries) != 1 {
		t.Errorf("they left %v", entries)
	}
}

func TestANamedFileOutranksTheVariableAndThatTheUsersFile(t *testing.T) {
	newUser(t)
	named := filepath.Join(t.TempDir(), "token")
	if _, err := EnsureToken(""); err != nil {
		t.Fatal(err)
	} else if err := os.WriteFile(named, []byte(" from-file\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv(TokenVariable, "from-variable")
	for file, want := range map[string]Token{"": "from-variable", named: "from-file"} {
		if got, err := EnsureToken(file); got != want {
			t.Errorf("got %q, want %q: %v", got, want, err)
		}
	}
}

func TestAMalformedTokenIsRefusedAndNotReplaced(t *testing.T) {
	newUser(t)
	file := filepath.Join(t.TempDir(), "token")
	for _, content := range []string{"", "\n", "two words", "two\nlines", "caf\u00e9", "nul\x00"} {
		if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := EnsureToken(file); !strings.Contains(fmt.Sprint(err), file+" must be one word") {
			t.Errorf("%q: %v", content, err)
		}
	}
}

func TestOnlyTheWholeTokenIsAdmitted(t *testing.T) {
	const token Token = "secret"
	for header, want := range map[string]bool{
		token.Bearer(): true, "bearer secret": true,
		"": false, "Bearer": false, "Bearer ": false, "secret": false, "Basic secret": false,
		"Bearer secre": false, "Bearer secrets": false, "Bearer SECRET": false,
	} {
		if token.Admits(header) != want {
			t.Errorf("%q is admitted: %v", header, !want)
		}
	}
}
