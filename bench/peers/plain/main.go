// Command plain does the batch workloads by hand, in Go with no engine, to show what the engine costs. It
// uses all cores, holds everything in memory, and trusts its input to be as sluice gen writes it.
package main

import (
	"bufio"
	"bytes"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"syscall"
)

var (
	input      = flag.String("input", "", "a file or folder")
	output     = flag.String("output", "", "a folder")
	centroids  = flag.String("centroids", "", "for kmeans")
	dictionary = flag.String("dictionary", "", "for levenshtein")
	iterations = flag.Int("iterations", 10, "for kmeans, logreg and pagerank")

	cores = runtime.GOMAXPROCS(0)
)

func main() {
	workloads := map[string]func(){
		"wordcount": countWords, "greenbuildings": summarise, "kmeans": kMeans, "logreg": regress, "levenshtein": correct,
		"sort": sortRecords, "tpch-q3": queryOrders, "pagerank": rank, "components": connect,
	}
	if len(os.Args) < 2 || workloads[os.Args[1]] == nil {
		log.Fatal("name a workload, and then its flags")
	}
	check(flag.CommandLine.Parse(os.Args[2:]))
	check(os.MkdirAll(*output, 0o777))
	workloads[os.Args[1]]()
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func load(path string) []byte {
	file, err := os.Open(path)
	check(err)
	defer file.Close()
	info, err := file.Stat()
	check(err)
	content, err := syscall.Mmap(int(file.Fd()), 0, int(info.Size()), syscall.PROT_READ, syscall.MAP_SHARED)
	check(err)
	return content
}

func onEachCore[T any](work func(core int) T) []T {
	results := make([]T, cores)
	var all sync.WaitGroup
	for core := range cores {
		all.Go(func() { results[core] = work(core) })
	}
	all.Wait()
	return results
}

func shareOf[T any](all []T, core int) []T { return all[len(all)*core/cores : len(all)*(core+1)/cores] }

// overLines gives each core its share of whole lines.
func overLines[T any](text []byte, work func(lines []byte) T) []T {
	start := func(core int) int { return bytes.LastIndexByte(text[:len(text)*core/cores], '\n') + 1 }
	return onEachCore(func(core int) T { return work(text[start(core):start(core+1)]) })
}

func after(text []byte, separator byte) []byte { return text[bytes.IndexByte(text, separator)+1:] }

// integer reads digits, and passes over the byte behind them.
func integer(text []byte) (n int64, rest []byte) {
	i := 0
	for ; text[i]-'0' < 10; i++ {
		n = 10*n + int64(text[i]-'0')
	}
	return n, text[i+1:]
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9}

func decimal(text []byte) (value float64, rest []byte) {
	sign := 1.0
	if text[0] == '-' {
		sign, text = -1, text[1:]
	}
	whole, rest := integer(text)
	if text[len(text)-len(rest)-1] != '.' {
		return sign * float64(whole), rest
	}
	fraction, end := integer(rest)
	scale := powersOfTen[len(rest)-len(end)-1]
	return sign * (float64(whole)*scale + float64(fraction)) / scale, end
}

// writePart returns nothing of use, for onEachCore.
func writePart(number int, header string, rows func(*bufio.Writer)) (none struct{}) {
	file, err := os.Create(filepath.Join(*output, fmt.Sprintf("part-%05d", number)))
	check(err)
	w := bufio.NewWriterSize(file, 1<<20)
	_, _ = w.WriteString(header) // Flush tells
	rows(w)
	check(w.Flush())
	check(file.Sync())
	check(file.Close())
	return none
}

func writeRow(w *bufio.Writer, start []byte, numbers ...float64) {
	for _, number := range numbers {
		start = strconv.AppendFloat(append(start, ','), number, 'f', -1, 64)
	}
	_, _ = w.Write(append(start, '\n')) // Flush tells
}
