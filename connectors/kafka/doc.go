// Package kafka reads and writes Apache Kafka topics, exactly once.
//
//	clicks := kafka.ReadStream(env, "kafka://broker:9092/clicks?group=sessions", kafka.Values(jsonl.Of[Click]()))
//	kafka.Write(sessions, "kafka://broker:9092/sessions", kafka.AsValues(jsonl.Of[Session]()))
//
// All settings are in the address, kafka://BROKER,BROKER/TOPIC,TOPIC?KEY=VALUE&...,
// so a job that takes it from a flag needs no others. An unknown key is an error.
//
// To connect:
//
//	tls=true             implied by ca and cert
//	ca=FILE              the authorities to trust, as PEM; default: the system's
//	cert=FILE, key=FILE  the client's own, as PEM; key defaults to cert
//	sasl=MECHANISM       plain, scram-sha-256 or scram-sha-512
//	user=NAME
//	password=REFERENCE   secret:NAME, env:VARIABLE or file:PATH, never the password itself
//	timeout=2m           how long an outage is ridden out
//
// To read:
//
//	pattern=REGEXP       the topics whose whole name matches, in place of a list
//	start=earliest       or latest, group, or a time such as 2025-01-31T12:00:00Z
//	end=latest           or a time; an end makes the input a DataSet
//	group=NAME           the group that offsets are committed to at each checkpoint
//	discover=10s         the pause between looks for new partitions
//	skip-lost=true       count records that have aged out or been deleted, and go on
//
// To write:
//
//	guarantee=exactly-once     or at-least-once
//	transaction-timeout=15m    output that is not committed by then is lost
//	compression=none           or gzip, snappy, lz4, zstd
//	batch-size=512KiB          must be below the topic's max.message.bytes
package kafka
