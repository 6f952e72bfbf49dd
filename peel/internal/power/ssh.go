package power

import (
	"bufio"
	"crypto/ed25519"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// sshLogin gives the password only to a host whose key is in the file knownHosts.
func sshLogin(address, user, password, knownHosts, folder string) (login, error) {
	checkKey, err := readKnownHosts(knownHosts, folder)
	if err != nil {
		return nil, fmt.Errorf("known-hosts: %w", err)
	}
	config := &ssh.ClientConfig{
		User: user, HostKeyCallback: checkKey, HostKeyAlgorithms: knownAlgorithms(checkKey, address),
		Auth: []ssh.AuthMethod{
			ssh.Password(password),
			ssh.KeyboardInteractive(func(_, _ string, questions []string, _ []bool) ([]string, error) {
				return slices.Repeat([]string{password}, len(questions)), nil
			}),
		},
	}
	return func(c *console) error {
		conn, channels, requests, err := ssh.NewClientConn(c.conn, address, config)
		if err != nil {
			if strings.Contains(err.Error(), "unable to authenticate") { // it has no type
				return errRefused
			}
			return err
		}
		return startShell(c, ssh.NewClient(conn, channels, requests))
	}, nil
}

func startShell(c *console, client *ssh.Client) error {
	session, err := client.NewSession()
	if err != nil {
		return err
	}
	printed, err := session.StdoutPipe()
	if err != nil {
		return err
	}
	c.in = bufio.NewReader(printed)
	if c.out, err = session.StdinPipe(); err != nil {
		return err
	}
	if err := session.RequestPty("vt100", 100, 200, nil); err != nil {
		return err
	}
	if err := session.Shell(); err != nil {
		return err
	}
	_, _, err = c.await(commandPrompt)
	return err
}

func readKnownHosts(path, folder string) (ssh.HostKeyCallback, error) {
	if path == "" {
		path = "~/.ssh/known_hosts"
	}
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, err := os.UserHomeDir()
		if err != nil {
			return nil, err
		}
		path = filepath.Join(home, rest)
	} else if !filepath.IsAbs(path) {
		path = filepath.Join(folder, path)
	}
	return knownhosts.New(path)
}

// knownAlgorithms keeps a host that has several keys from showing one that is not on file.
// The error for a key that no host has lists those that are.
func knownAlgorithms(checkKey ssh.HostKeyCallback, address string) (algorithms []string) {
	blank, _ := ssh.NewPublicKey(make(ed25519.PublicKey, ed25519.PublicKeySize))
	mismatch, ok := errors.AsType[*knownhosts.KeyError](checkKey(address, &net.TCPAddr{}, blank))
	if !ok {
		return nil
	}
	for _, known := range mismatch.Want {
		if known.Key.Type() == ssh.KeyAlgoRSA {
			algorithms = append(algorithms, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256)
		}
		algorithms = append(algorithms, known.Key.Type())
	}
	return algorithms
}
