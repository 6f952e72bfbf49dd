// Package secure closes a cluster's ports to all but those who have its token.
// The token is the only credential: the key for TLS is derived from it.
package secure

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"
)

// TokenVariable gives the token to any command.
const TokenVariable = "SLUICE_TOKEN"

// Token is a cluster's secret.
type Token string

// FindToken returns the token in the variable, or else in a file, or else in the user's own file.
func FindToken(file string) (Token, error) {
	text, from := os.Getenv(TokenVariable), TokenVariable
	if text == "" || file != "" {
		path, err := tokenPath(file)
		if err != nil {
			return "", err
		}
		content, err := os.ReadFile(path)
		if err != nil {
			return "", fmt.Errorf("the cluster's token is needed: set %s or give --token-file (%w)", TokenVariable, err)
		}
		text, from = string(content), path
	}
	if text = strings.TrimSpace(text); text == "" || strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r >= unicode.MaxASCII }) {
		return "", fmt.Errorf("the token in %s must be one word of printable ASCII", from)
	}
	return Token(text), nil
}

// IsTokenGiven reports whether FindToken would take another than the user's own.
func IsTokenGiven(file string) bool { return file != "" || os.Getenv(TokenVariable) != "" }

// EnsureToken is FindToken, but makes the file, for its owner alone, if there is none.
func EnsureToken(file string) (Token, error) {
	if token, err := FindToken(file); !errors.Is(err, fs.ErrNotExist) {
		return token, err
	}
	path, _ := tokenPath(file) // FindToken has had it
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	// Of two that start at once, both must end up with the same whole token.
	fresh := path + "." + rand.Text()
	defer os.Remove(fresh)
	if err := os.WriteFile(fresh, []byte(rand.Text()+"\n"), 0o600); err != nil {
		return "", err
	}
	if err := os.Link(fresh, path); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return FindToken(file)
}

func tokenPath(file string) (string, error) {
	if file != "" {
		return file, nil
	}
	folder, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("the cluster's token is needed: set %s or give --token-file (%w)", TokenVariable, err)
	}
	return filepath.Join(folder, "sluice", "token"), nil
}

// Bearer is the value of an Authorization header.
func (t Token) Bearer() string { return "Bearer " + string(t) }

// Admits reports whether an Authorization header has the token.
func (t Token) Admits(header string) bool {
	scheme, given, _ := strings.Cut(header, " ")
	return strings.EqualFold(scheme, "Bearer") && hmac.Equal(Token(given).Sign("bearer"), t.Sign("bearer"))
}

// SignatureSize is the length of what Sign returns.
const SignatureSize = sha256.Size

// Sign returns what only a holder of the token can work out from a text.
func (t Token) Sign(text string) []byte {
	mac := hmac.New(sha256.New, []byte(t))
	mac.Write([]byte(text))
	return mac.Sum(nil)
}
