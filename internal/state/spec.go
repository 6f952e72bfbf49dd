// Package state keeps operators' tables, on the heap or in Badger behind a
// write-back cache, and saves them at barriers.
//
// Both backends are the same Table. With Badger, a table that outgrows its
// share of memory moves its entries there and starts its cache afresh. Both
// save to the same files: a base with every entry, then at each barrier a file
// of what changed, until those have grown past twice the live entries and a new
// base is written.
package state

import (
	"encoding/json"
	"fmt"

	"github.com/sluice-engine/sluice/internal/codec"
	"github.com/sluice-engine/sluice/internal/control"
	"github.com/sluice-engine/sluice/internal/hashtable"
	"github.com/sluice-engine/sluice/internal/keys"
)

// Scope says which subtask restores an entry.
type Scope uint8

// The scopes.
const (
	// Keyed entries go to the owner of their key's group.
	Keyed Scope = iota
	// Dealt entries stay together, and go to one subtask for each that saved them.
	Dealt
	// Replicated entries are the same in every subtask, and each restores one copy.
	Replicated
)

// Key is what a table needs of its key type.
type Key struct {
	description string
	newForm     func() hashtable.Form
}

// KeyOf returns the Key of an encoding, which is nil in a job that has failed to build.
//
//go:noinline
func KeyOf[K any](encoding *keys.Encoding[K]) Key {
	if encoding == nil {
		return Key{}
	}
	return Key{encoding.Describe(), func() hashtable.Form { return hashtable.NewForm(encoding) }}
}

// Spec declares a table whose entries are named by a key and a space.
type Spec[V any] struct {
	Name   string
	Key    Key
	Values *codec.Codec[V]
	Scope  Scope
	// Ordered lets entries be taken in order of their spaces.
	Ordered bool
}

// Declaration is a Spec with its type erased.
type Declaration struct {
	Name    string
	Key     Key
	Values  *codec.Untyped
	Scope   Scope
	Ordered bool
}

// Declaration erases the Spec's type.
//
//go:noinline
func (s Spec[V]) Declaration() Declaration {
	return Declaration{s.Name, s.Key, (*codec.Untyped)(s.Values), s.Scope, s.Ordered}
}

// Describe says what the table's entries are.
func (d Declaration) Describe() control.Table {
	schema, _ := json.Marshal(d.Values.Schema()) // a Schema is plain data
	return control.Table{Name: d.Name, Key: d.Key.description, Value: schema}
}

// Decoder returns what reads values stored under another description, or why nothing can.
func (d Declaration) Decoder(stored control.Table) (codec.Decoder, error) {
	if stored.Key != d.Key.description {
		return codec.Decoder{}, fmt.Errorf("its keys were %s and are now %s", stored.Key, d.Key.description)
	}
	var schema codec.Schema
	if err := json.Unmarshal(stored.Value, &schema); err != nil {
		return codec.Decoder{}, err
	}
	return d.Values.DecoderFrom(schema)
}
