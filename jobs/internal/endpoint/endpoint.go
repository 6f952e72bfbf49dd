// Package endpoint lets a built-in job's --input and --output be files or a Kafka topic.
package endpoint

import (
	"flag"

	"github.com/sluice-engine/sluice/connectors/files"
	"github.com/sluice-engine/sluice/connectors/format"
	"github.com/sluice-engine/sluice/connectors/kafka"
	"github.com/sluice-engine/sluice/dataflow"
)

// Inputs ends the usage of an --input flag, and Outputs that of an --output flag.
const (
	Inputs  = ": a file, folder, glob, hdfs://, s3://, kafka://BROKER/TOPIC, or - for standard input"
	Outputs = ", or kafka://BROKER/TOPIC (default: standard output)"
)

type config struct {
	set      *flag.FlagSet
	forFiles []dataflow.Option
}

// Flags defines the flags of [files.Flags]. Once set has been parsed, pass the
// result to Read, Follow and Write.
func Flags(set *flag.FlagSet) dataflow.Option {
	given := config{set, []dataflow.Option{files.Flags(set)}}
	return dataflow.NewOption("endpoint.Flags", func(c *config) { *c = given })
}

// OutputFlags is Flags for a job that reads nothing.
func OutputFlags(set *flag.FlagSet) dataflow.Option {
	var all flag.FlagSet
	option := Flags(&all)
	for _, name := range []string{"overwrite", "append", "replace-buckets", "compress"} {
		set.Var(all.Lookup(name).Value, name, all.Lookup(name).Usage)
	}
	return option
}

func forFiles(options []dataflow.Option) []dataflow.Option {
	var c config
	rest := dataflow.ApplyOptions(&c, options)
	return append(rest, c.forFiles...)
}

// forTopic refuses a flag that would change what is read from a file, and does nothing to a topic.
func forTopic(env *dataflow.Env, options []dataflow.Option) []dataflow.Option {
	var c config
	if options = dataflow.ApplyOptions(&c, options); c.set == nil {
		return options
	}
	if c.set.Lookup("encoding").Value.String() != "" {
		env.Fail(dataflow.Usagef("--encoding is for files: a topic's text must be UTF-8"))
	}
	if c.set.Lookup("skip-malformed").Value.String() == "true" {
		options = append(options, dataflow.SkipMalformed())
	}
	return options
}

// Read is [files.Read], or for a topic [kafka.Read] of its values.
func Read[T any](env *dataflow.Env, uri string, f format.Input[T], options ...dataflow.Option) dataflow.DataSet[T] {
	if kafka.IsAddress(uri) {
		return kafka.Read(env, uri, kafka.Values(f), forTopic(env, options)...)
	}
	return files.Read(env, uri, f, forFiles(options)...)
}

// Follow is [files.Watch], or for a topic [kafka.ReadStream] of its values.
func Follow[T any](env *dataflow.Env, uri string, f format.Input[T], options ...dataflow.Option) dataflow.DataStream[T] {
	if kafka.IsAddress(uri) {
		return kafka.ReadStream(env, uri, kafka.Values(f), forTopic(env, options)...)
	}
	return files.Watch(env, uri, f, forFiles(options)...)
}

// Write is [files.Write], or for a topic [kafka.Write] of each record as a value.
func Write[E dataflow.Extent, T any](flow dataflow.Flow[E, T], uri string, f format.Output[T], options ...dataflow.Option) {
	if kafka.IsAddress(uri) {
		var c config
		if options = dataflow.ApplyOptions(&c, options); c.set != nil && c.set.Lookup("compress").Value.String() != "" {
			flow.Env().Fail(dataflow.Usagef("--compress is for files: give a topic's address compression=METHOD"))
		}
		kafka.Write(flow, uri, kafka.AsValues(f), options...)
	} else {
		files.Write(flow, uri, f, forFiles(options)...)
	}
}
