package power

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"
)

// Config is a meter's entry in a bundle. Credentials are given as names of environment variables.
type Config struct {
	// Kind is snmp, console, rapl, command or model.
	Kind string `yaml:"kind"`
	// Timeout is for one sample, with any login that it needs.
	Timeout time.Duration `yaml:"timeout"`

	// Address is a PDU's, as HOST or HOST:PORT.
	Address string `yaml:"address" for:"snmp console"`
	// Outlets is by host. Each is NUMBER or MODULE:NUMBER.
	Outlets     map[string][]string `yaml:"outlets" for:"snmp console"`
	UserEnv     string              `yaml:"user-env" for:"snmp console"`
	PasswordEnv string              `yaml:"password-env" for:"snmp console"`

	Auth    string `yaml:"auth" for:"snmp"`
	Privacy string `yaml:"privacy" for:"snmp"`
	// PrivacyPasswordEnv makes the difference between authPriv and authNoPriv.
	PrivacyPasswordEnv string `yaml:"privacy-password-env" for:"snmp"`

	Protocol   string `yaml:"protocol" for:"console"`
	KnownHosts string `yaml:"known-hosts" for:"console"`

	Root string `yaml:"root" for:"rapl"`

	Command []string `yaml:"command" for:"command"`

	// IdleWatts and PeakWatts hold wherever Hosts says nothing else.
	IdleWatts float64           `yaml:"idle-watts" for:"model"`
	PeakWatts float64           `yaml:"peak-watts" for:"model"`
	Hosts     map[string]rating `yaml:"hosts" for:"model"`
}

var checks = map[string]func(c Config, hosts []string) error{
	"snmp": checkSNMP, "console": checkConsole, "rapl": checkRAPL, "command": checkCommand, "model": checkModel,
}

// Check says what would keep the meter from measuring some hosts. It contacts nothing.
func (c Config) Check(hosts []string) error {
	if err := checkChoice("kind", c.Kind, checks); err != nil {
		return err
	}
	for field, value := range reflect.ValueOf(c).Fields() {
		if kinds := strings.Fields(field.Tag.Get("for")); len(kinds) > 0 && !value.IsZero() && !slices.Contains(kinds, c.Kind) {
			return fmt.Errorf("%s is a setting of %s meters, and this one's kind is %s", field.Tag.Get("yaml"), strings.Join(kinds, " and "), c.Kind)
		}
	}
	if c.Timeout < 0 {
		return errors.New("timeout must not be negative")
	}
	return checks[c.Kind](c, hosts)
}

func (c Config) timeout() time.Duration { return cmp.Or(c.Timeout, 5*time.Second) }

func checkChoice[T any](setting, choice string, choices map[string]T) error {
	if _, ok := choices[choice]; !ok {
		return fmt.Errorf("%s is %q, and must be one of %s", setting, choice, strings.Join(slices.Sorted(maps.Keys(choices)), ", "))
	}
	return nil
}
