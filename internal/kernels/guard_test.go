//go:build unix

package kernels

import (
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// guardedPage returns a page whose neighbours fault when touched.
func guardedPage(t *testing.T) []byte {
	t.Helper()
	size := os.Getpagesize()
	pages, err := unix.Mmap(-1, 0, 3*size, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(pages) })
	page := pages[size : 2*size]
	if err := unix.Mprotect(page, unix.PROT_READ|unix.PROT_WRITE); err != nil {
		t.Fatal(err)
	}
	return page
}

// beforeGuard copies values to the very end of page.
func beforeGuard[T any](page []byte, values []T) []T {
	at := len(page) - len(values)*int(unsafe.Sizeof(values[0]))
	placed := unsafe.Slice((*T)(unsafe.Pointer(&page[at])), len(values))
	copy(placed, values)
	return placed
}

func TestTextKernelsStayInTheirPages(t *testing.T) {
	page := guardedPage(t)
	s := unsafe.String(&page[0], len(page))
	copy(page, noise(rand.New(rand.NewPCG(1, 2)), len(page), "01234567890123456789.-aZ \xc3"))
	for gap := range 135 {
		for n := range 135 {
			for _, part := range [...]string{s[gap : gap+n], s[len(s)-gap-n : len(s)-gap]} {
				checkRuns(t, part)
				checkDecimal(t, part, '.')
			}
		}
	}
}

func TestNearestStaysInItsSlices(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pointPage, centrePage, resultPage := guardedPage(t), guardedPage(t), guardedPage(t)
	for dim := 1; dim <= 4; dim++ {
		for rows := 1; rows <= 34; rows++ {
			for k := 1; k <= 6; k++ {
				points := beforeGuard(pointPage, draw(rows*dim, random.Float64))
				centres := beforeGuard(centrePage, draw(k*dim, random.Float64))
				got := beforeGuard(resultPage, make([]int32, rows))
				Nearest(points, dim, centres, got)
				if want := naiveNearest(points, dim, centres); !slices.Equal(got, want) {
					t.Fatalf("%d rows, dim %d, k %d: got %v, want %v", rows, dim, k, got, want)
				}
			}
		}
	}
}
