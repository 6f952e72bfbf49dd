package memory

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// ShedCode unmaps the pages of the program that it has used so far, and returns their
// size. Any that it uses again come back from the page cache. Starting touches code all
// over the binary, most of it in libraries that a daemon never calls.
func ShedCode() (bytes int64) {
	mappings, _ := os.ReadFile("/proc/self/smaps") // or nothing is shed
	var start, end uintptr
	var readOnlyFile bool
	var resident int64
	for line := range strings.Lines(string(mappings)) {
		switch fields := strings.Fields(line); {
		case len(fields) < 3:
		case !strings.HasSuffix(fields[0], ":"):
			_, err := fmt.Sscanf(fields[0], "%x-%x", &start, &end)
			readOnlyFile = err == nil && len(fields) > 5 && fields[5][0] == '/' && (fields[1] == "r--p" || fields[1] == "r-xp")
		case fields[0] == "Rss:":
			resident, _ = strconv.ParseInt(fields[1], 10, 64)
		case fields[0] == "Anonymous:":
			// A page that was changed, as by relocation, would not come back the same.
			readOnlyFile = readOnlyFile && fields[1] == "0"
		case fields[0] == "Swap:" && fields[1] == "0" && readOnlyFile:
			if _, _, failure := unix.Syscall(unix.SYS_MADVISE, start, end-start, unix.MADV_DONTNEED); failure == 0 {
				bytes += resident << 10
			}
		}
	}
	return bytes
}
