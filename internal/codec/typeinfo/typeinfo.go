// Package typeinfo answers the questions about Go types and their memory that
// the record codec and the key encoding both ask.
package typeinfo

import (
	"reflect"
	"strings"
	"time"
	"unsafe"
)

// IsTime reports whether t is time.Time or is defined from it.
func IsTime(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.ConvertibleTo(reflect.TypeFor[time.Time]())
}

// Refusal says why values of t mean nothing outside their process, or is empty
// if t's own structure gives no such reason. It does not look at t's parts.
func Refusal(t reflect.Type) string {
	switch {
	case t.Kind() == reflect.Func:
		return "a func"
	case t.Kind() == reflect.Chan:
		return "a channel"
	case t.Kind() == reflect.Interface:
		return "an interface (use a concrete type)"
	case t.Kind() == reflect.UnsafePointer:
		return "an unsafe pointer"
	case t == reflect.TypeFor[time.Location]():
		return "a time.Location (keep the zone's name instead)"
	case isHandle(t):
		return "a unique.Handle (keep its value instead)"
	}
	return ""
}

func isHandle(t reflect.Type) bool {
	return t.PkgPath() == "unique" && strings.HasPrefix(t.Name(), "Handle[")
}

// Contents says what can be reached from the values of a type. Times, unique
// handles and what is Frozen are immutable, and count as Pointers alone.
type Contents struct {
	Pointers bool // anything the collector follows
	Strings  bool
	Maps     bool
	Mutable  bool // memory that a shallow copy shares and can change
}

// ContentsOf looks through all of t, whatever methods its parts have.
func ContentsOf(t reflect.Type) Contents {
	var c Contents
	c.add(t, map[reflect.Type]bool{})
	return c
}

func (c *Contents) add(t reflect.Type, seen map[reflect.Type]bool) {
	if seen[t] || t.Size() == 0 {
		return
	}
	seen[t] = true
	if IsTime(t) || isHandle(t) || isFrozen(t) {
		c.Pointers = true
		return
	}
	switch t.Kind() {
	case reflect.String:
		c.Pointers, c.Strings = true, true
	case reflect.Array:
		c.add(t.Elem(), seen)
	case reflect.Struct:
		for f := range t.Fields() {
			c.add(f.Type, seen)
		}
	case reflect.Map:
		c.Maps = true
		c.add(t.Key(), seen)
		fallthrough
	case reflect.Slice, reflect.Pointer:
		c.Pointers, c.Mutable = true, true
		c.add(t.Elem(), seen)
	case reflect.Interface, reflect.Func, reflect.Chan, reflect.UnsafePointer:
		c.Pointers, c.Mutable, c.Strings = true, true, true
	}
}

// Slice is the memory layout of every slice.
type Slice struct {
	Data     unsafe.Pointer
	Len, Cap int
}

// Borrow returns p in a way that escape analysis does not follow, so that what
// p points to may stay on its owner's stack. The result must never be stored
// in the heap, nor reach code that might store it.
func Borrow[T any](p *T) unsafe.Pointer { return hide(unsafe.Pointer(p)) }

// hide must call nothing, not even the race detector, while the address is a
// number: the stack could move and leave it stale.
//
//go:nosplit
//go:nocheckptr
//go:norace
func hide(p unsafe.Pointer) unsafe.Pointer {
	address := uintptr(p)
	return *(*unsafe.Pointer)(unsafe.Pointer(&address))
}
