#!/bin/sh
# Records Flink 1.20's answers to each query, in qN-EVENTS.txt beside this script: the header and
# the sorted rows, or their count and SHA-256 if there are over 100. From the root of the checkout:
#
#   mvn --file bench/peers --projects flink --also-make package
#   sh jobs/testdata/nexmark/record.sh
set -eu
peer=bench/peers/flink
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
for events in 150000 5000; do
	for query in q0 q1 q2 q3 q4 q5 q6 q7 q8; do
		out=$work/$query-$events
		java "@$peer/jvm.options" "-Djava.io.tmpdir=$work" -classpath "$peer/target/flink.jar:$(cat $peer/target/classpath)" \
			peers.Main nexmark --query $query --events $events --output "$out" --checkpoint-dir "$work" --checkpoint-interval 1s
		tail -q -n +2 "$out"/part-* | LC_ALL=C sort >"$work/rows"
		count=$(($(wc -l <"$work/rows")))
		{
			head -n 1 "$out/part-00000"
			if [ $count -le 100 ]; then
				cat "$work/rows"
			else
				echo "$count rows with SHA-256 $(sha256sum <"$work/rows" | cut -c 1-64)"
			fi
		} >"jobs/testdata/nexmark/$query-$events.txt"
	done
done
