package files

import (
	"errors"
	"flag"
	"math"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/sluice-engine/sluice/dataflow"
)

type readConfig struct {
	splitSize *int64
	encoding  string
}

type watchConfig struct{ pollEvery time.Duration }

// manner is what a job does about the output of others in its folder.
type manner int

const (
	refusing manner = iota
	overwriting
	appending
	replacingBuckets
)

// manners has those that a job was given.
type manners [replacingBuckets + 1]bool

// shares reports whether other jobs' output may stay beside the job's own.
func (m manner) shares() bool { return m == appending || m == replacingBuckets }

type writeConfig struct {
	manners     manners
	rollSize    int64
	rollAge     time.Duration
	compression string
}

// bucketConfig holds a func(T) string, whose T only Write knows.
type bucketConfig struct{ bucket any }

type flagConfig struct {
	encoding      string
	splitSize     *int64
	skipMalformed bool
	manners       manners
	compression   compressFlag
}

// compressFlag is --compress as it was typed, or "" if it was not.
type compressFlag string

func (f *compressFlag) String() string { return string(*f) }

func (f *compressFlag) Set(name string) error {
	if _, known := methodNamed(name); !known {
		return errors.New("expected gzip, zstd or none")
	}
	*f = compressFlag(name)
	return nil
}

// SplitSize has [Read] or [Watch] cut files into splits of about this many
// bytes, rather than choose a size from the input and the parallelism.
func SplitSize(bytes int64) dataflow.Option {
	return dataflow.NewOption("files.SplitSize", func(c *readConfig) { c.splitSize = &bytes })
}

// Encoding has [Read] or [Watch] decode text from the encoding of that name in
// the WHATWG Encoding Standard, such as "windows-1252", "shift_jis" or "utf-16".
// Bytes that are not valid in it fail the job. The default is UTF-8.
func Encoding(name string) dataflow.Option {
	return dataflow.NewOption("files.Encoding", func(c *readConfig) { c.encoding = name })
}

// PollEvery is the pause between two listings of the folder of [Watch]. The
// default is a second.
func PollEvery(pause time.Duration) dataflow.Option {
	return dataflow.NewOption("files.PollEvery", func(c *watchConfig) { c.pollEvery = pause })
}

// Overwrite lets [Write] replace the part files of an earlier job, which it does
// at its first commit. No other file is touched.
func Overwrite() dataflow.Option {
	return dataflow.NewOption("files.Overwrite", func(c *writeConfig) { c.manners[overwriting] = true })
}

// Append lets [Write] add its part files beside those of other jobs, finished or
// running. It touches none of their files.
func Append() dataflow.Option {
	return dataflow.NewOption("files.Append", func(c *writeConfig) { c.manners[appending] = true })
}

// ReplaceBuckets is [Append] for a backfill. When the job succeeds, it also removes
// the part files that others had committed to the buckets that it has written to.
// It needs a batch job.
func ReplaceBuckets() dataflow.Option {
	return dataflow.NewOption("files.ReplaceBuckets", func(c *writeConfig) { c.manners[replacingBuckets] = true })
}

// RollSize has [Write] end a file after the batch of records that brings it to
// this many bytes. The default, 0, is no limit.
func RollSize(bytes int64) dataflow.Option {
	return dataflow.NewOption("files.RollSize", func(c *writeConfig) { c.rollSize = bytes })
}

// RollAge has a streaming [Write] keep a file open, and invisible, until the
// first checkpoint at which it is this old. By default every checkpoint ends the
// open files, as it always does in a format whose files have a footer.
func RollAge(age time.Duration) dataflow.Option {
	return dataflow.NewOption("files.RollAge", func(c *writeConfig) { c.rollAge = age })
}

// Compress sets how [Write] compresses its part files: "gzip" or "zstd", at the library's
// default level, or "none", the default. Their names then end in ".gz" or ".zst".
func Compress(name string) dataflow.Option {
	return dataflow.NewOption("files.Compress", func(c *writeConfig) { c.compression = name })
}

// Bucket has [Write] put each record in the subfolder that name gives, such as
// "2024/03", or for "" in the output folder itself. A name fails the job if one
// of its elements is empty or starts with a dot or an underscore. Subtasks call
// name concurrently.
func Bucket[T any](name func(T) string) dataflow.Option {
	return dataflow.NewOption("files.Bucket", func(c *bucketConfig) { c.bucket = name })
}

// Flags defines --encoding, --skip-malformed, --split-size, --overwrite, --append,
// --replace-buckets and --compress in set, which stand for the options of those names.
// Once set has been parsed, pass the result to [Read], [Watch] and [Write]: each takes
// the flags that concern it.
func Flags(set *flag.FlagSet) dataflow.Option {
	var parsed flagConfig
	set.StringVar(&parsed.encoding, "encoding", "", "`name` of the input's text encoding, such as windows-1252 or utf-16 (default utf-8)")
	set.BoolVar(&parsed.skipMalformed, "skip-malformed", false, "skip and count malformed records instead of failing")
	set.Func("split-size", "the `size` of the pieces that files are read in, as in 4MiB (default: chosen from the input)", func(text string) error {
		size, err := humanize.ParseBytes(text)
		if err != nil || size == 0 || size > math.MaxInt64 {
			return errors.New("expected a size, as in 4MiB")
		}
		parsed.splitSize = new(int64(size))
		return nil
	})
	set.BoolVar(&parsed.manners[overwriting], "overwrite", false, "replace earlier output in the output folder")
	set.BoolVar(&parsed.manners[appending], "append", false, "add to the output of other jobs, finished or running")
	set.BoolVar(&parsed.manners[replacingBuckets], "replace-buckets", false, "as --append, but replace others' files in the subfolders that this job writes to")
	set.Var(&parsed.compression, "compress", "the `method` that part files are compressed with: gzip, zstd or none (default none)")
	return dataflow.NewOption("files.Flags", func(c *flagConfig) { *c = parsed })
}

// withName puts a default name before the user's options.
func withName(name string, options []dataflow.Option) []dataflow.Option {
	return append([]dataflow.Option{dataflow.Name(name)}, options...)
}
