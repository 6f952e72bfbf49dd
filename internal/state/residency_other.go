//go:build !linux

package state

// limitResidency leaves the mapped pages of Badger's tables to the system.
func (db *spillDB) limitResidency() {}
