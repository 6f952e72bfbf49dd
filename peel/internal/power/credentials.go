package power

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
)

var variableName = regexp.MustCompile(`^[A-Z_][A-Z0-9_]*$`)

// checkVariable repeats only what looks like a name, since anything else may be the credential itself.
func checkVariable(setting, name string) error {
	switch value := os.Getenv(name); {
	case !variableName.MatchString(name):
		return fmt.Errorf("%s must name an environment variable, in capitals, digits and underscores", setting)
	case value == "":
		return fmt.Errorf("%s names the environment variable %s, which is not set", setting, name)
	case strings.ContainsAny(value, "\r\n"):
		return fmt.Errorf("%s names the environment variable %s, which holds a line break", setting, name)
	}
	return nil
}

// redactor takes the credentials out of a text, which may quote the other end of a connection.
func (c Config) redactor() *strings.Replacer {
	secrets := []string{os.Getenv(c.UserEnv), os.Getenv(c.PasswordEnv), os.Getenv(c.PrivacyPasswordEnv)}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) }) // one may begin with another
	var pairs []string
	for _, secret := range secrets {
		if secret != "" {
			pairs = append(pairs, secret, "***")
		}
	}
	return strings.NewReplacer(pairs...)
}
