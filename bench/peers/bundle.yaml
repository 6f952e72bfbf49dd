# Sluice beside Flink and Spark on the same files, each in one process on all of this machine's cores.
# ../README.md has the method and how the peers are tuned.
version: 1
name: peers

variables:
  text: 5_450_000
  readings: 7_200_000
  points: 10_000_000
  many-points: 60_000_000
  words: 159_624
  patients: 80_000
  many-patients: 2_000_000
  records: 20_000_000
  orders: 3_000_000
  edges: 10_000_000
  messages: 20_000_000
  events: 50000000
  # The peers' temporary files go with the run's.
  temp: -Djava.io.tmpdir=${scratch}

systems:
  flink: {lifespan: suite, timeout: 20m, build: ./peer build pom.xml common flink, version: ./peer version flink}
  spark: {lifespan: suite, timeout: 20m, build: ./peer build pom.xml common spark-common spark, version: ./peer version spark}
  spark-sql: {lifespan: suite, timeout: 20m, build: ./peer build pom.xml common spark-common spark-sql, version: ./peer version spark-sql}
  plain: {lifespan: suite, timeout: 20m, build: go build -o .build/plain ./plain}
  kafka-jars: {lifespan: suite, timeout: 20m, build: ./peer build pom.xml kafka}
  kafkacopy: {lifespan: suite, timeout: 20m, build: go build -o .build/kafkacopy ./kafkacopy}
  kafka:
    kind: kafka
    lifespan: suite
    needs: [kafka-jars]
    classpath: .build/kafka/dependency/*
    workers: 2
    memory: 512MiB
    settings: {num.partitions: 4, offsets.topic.num.partitions: 2, transaction.state.log.num.partitions: 4}

data:
  text: {generate: wordcount, rows: "${text}"}
  page: {generate: wordcount, rows: 13}
  readings: {generate: greenbuildings, rows: "${readings}"}
  points: {generate: kmeans, rows: "${points}"}
  many-points: {generate: kmeans, rows: "${many-points}"}
  centroids: {generate: kmeans, rows: 64}
  words: {generate: levenshtein, rows: "${words}"}
  patients: {generate: logreg, rows: "${patients}"}
  many-patients: {generate: logreg, rows: "${many-patients}"}
  records: {generate: sort, rows: "${records}"}
  tables: {generate: tpch-q3, rows: "${orders}"}
  edges: {generate: pagerank, rows: "${edges}"}
  messages: {generate: greenbuildings, rows: "${messages}", on: kafka}

experiments:
  wordcount:
    <<: &wordcount {workload: wordcount, check: {keys: 1}}
    job: wordcount --input ${data.text} --output ${output}
  wordcount-plain:
    <<: *wordcount
    system: plain
    command: .build/plain wordcount --input ${data.text} --output ${output}
  wordcount-flink:
    <<: *wordcount
    system: flink
    command: ./peer run flink ${temp} -Xmx1g wordcount --input ${data.text} --output ${output}
  wordcount-spark:
    <<: *wordcount
    system: spark
    command: ./peer run spark ${temp} -Xmx1g wordcount --input ${data.text} --output ${output}

  greenbuildings:
    <<: &greenbuildings {workload: greenbuildings, check: {keys: 2}}
    job: greenbuildings --input ${data.readings} --output ${output}
  greenbuildings-plain:
    <<: *greenbuildings
    system: plain
    command: .build/plain greenbuildings --input ${data.readings} --output ${output}
  greenbuildings-flink:
    <<: *greenbuildings
    system: flink
    command: ./peer run flink ${temp} -Xmx1g greenbuildings --input ${data.readings} --output ${output}
  greenbuildings-spark:
    <<: *greenbuildings
    system: spark
    command: ./peer run spark ${temp} -Xmx1g greenbuildings --input ${data.readings} --output ${output}

  kmeans:
    <<: &kmeans {workload: kmeans, check: {keys: 1}}
    job: kmeans --centroids ${data.centroids} --iterations 10 --input ${data.points} --output ${output}
  kmeans-plain:
    <<: *kmeans
    system: plain
    command: .build/plain kmeans --centroids ${data.centroids} --iterations 10 --input ${data.points} --output ${output}
  kmeans-flink:
    <<: *kmeans
    system: flink
    command: ./peer run flink ${temp} -Xmx1g kmeans --centroids ${data.centroids} --iterations 10 --input ${data.points} --output ${output}
  kmeans-spark:
    <<: *kmeans
    system: spark
    command: ./peer run spark ${temp} -Xmx1g kmeans --centroids ${data.centroids} --iterations 10 --input ${data.points} --output ${output}

  kmeans-60m:
    <<: &kmeans-60m {workload: kmeans-60m, check: {keys: 1}}
    job: kmeans --centroids ${data.centroids} --iterations 10 --input ${data.many-points} --output ${output}
  kmeans-60m-plain:
    <<: *kmeans-60m
    system: plain
    command: .build/plain kmeans --centroids ${data.centroids} --iterations 10 --input ${data.many-points} --output ${output}
  kmeans-60m-flink:
    <<: *kmeans-60m
    system: flink
    command: ./peer run flink ${temp} -Xmx3g -Xmn340m kmeans --centroids ${data.centroids} --iterations 10 --input ${data.many-points} --output ${output}
  kmeans-60m-spark:
    <<: *kmeans-60m
    system: spark
    command: ./peer run spark ${temp} -Xmx3g -Xmn340m kmeans --centroids ${data.centroids} --iterations 10 --input ${data.many-points} --output ${output}

  levenshtein:
    <<: &levenshtein {workload: levenshtein, check: {keys: 1}}
    job: levenshtein --dictionary ${data.words}/dictionary.txt --input ${data.words}/words.txt --output ${output}
  levenshtein-plain:
    <<: *levenshtein
    system: plain
    command: .build/plain levenshtein --dictionary ${data.words}/dictionary.txt --input ${data.words}/words.txt --output ${output}
  levenshtein-flink:
    <<: *levenshtein
    system: flink
    command: ./peer run flink ${temp} -Xmx1g levenshtein --dictionary ${data.words}/dictionary.txt --input ${data.words}/words.txt --output ${output}
  levenshtein-spark:
    <<: *levenshtein
    system: spark
    command: ./peer run spark ${temp} -Xmx1g levenshtein --dictionary ${data.words}/dictionary.txt --input ${data.words}/words.txt --output ${output}

  # Flink needs managed memory of twice the rows' size, since it gives its cache half.
  logreg:
    <<: &logreg {workload: logreg, check: {keys: 1}}
    job: logreg --iterations 200 --input ${data.patients} --output ${output}
  logreg-plain:
    <<: *logreg
    system: plain
    command: .build/plain logreg --iterations 200 --input ${data.patients} --output ${output}
  logreg-flink:
    <<: *logreg
    system: flink
    command: ./peer run flink ${temp} -Xmx1g logreg --iterations 200 --input ${data.patients} --output ${output} --taskmanager.memory.managed.size 128m
  logreg-spark:
    <<: *logreg
    system: spark
    command: ./peer run spark ${temp} -Xmx1g logreg --iterations 200 --input ${data.patients} --output ${output}

  logreg-2m:
    <<: &logreg-2m {workload: logreg-2m, check: {keys: 1}}
    job: logreg --iterations 20 --input ${data.many-patients} --output ${output}
  logreg-2m-plain:
    <<: *logreg-2m
    system: plain
    command: .build/plain logreg --iterations 20 --input ${data.many-patients} --output ${output}
  logreg-2m-flink:
    <<: *logreg-2m
    system: flink
    command: ./peer run flink ${temp} -Xmx1g logreg --iterations 20 --input ${data.many-patients} --output ${output} --taskmanager.memory.managed.size 2700m
  logreg-2m-spark:
    <<: *logreg-2m
    system: spark
    command: ./peer run spark ${temp} -Xms3g -Xmx3g -Xmn340m logreg --iterations 20 --input ${data.many-patients} --output ${output}

  startup:
    <<: &startup {workload: startup, check: {keys: 1}}
    job: wordcount --input ${data.page} --output ${output}
  startup-flink:
    <<: *startup
    system: flink
    command: ./peer run flink ${temp} -Xmx1g -XX:TieredStopAtLevel=1 wordcount --input ${data.page} --output ${output}
  startup-spark:
    <<: *startup
    system: spark
    command: ./peer run spark ${temp} -Xmx1g -XX:TieredStopAtLevel=1 wordcount --input ${data.page} --output ${output}

  streaming-heap:
    <<: &streaming-heap {workload: streaming-heap, check: {keys: 2}}
    job: --mode streaming --state heap --checkpoint-dir ${scratch}/checkpoints --checkpoint-interval 1s greenbuildings --input ${data.readings} --output ${output}
  streaming-heap-plain:
    <<: *streaming-heap
    system: plain
    command: .build/plain greenbuildings --input ${data.readings} --output ${output}
  streaming-heap-flink:
    <<: *streaming-heap
    system: flink
    command: ./peer run flink ${temp} -Xmx1g greenbuildings-streaming --state hashmap --checkpoint-dir ${scratch}/checkpoints --checkpoint-interval 1s --input ${data.readings} --output ${output}

  streaming-disk:
    <<: &streaming-disk {workload: streaming-disk, check: {keys: 2}}
    job: --mode streaming --state badger --checkpoint-dir ${scratch}/checkpoints --checkpoint-interval 1s greenbuildings --input ${data.readings} --output ${output}
  streaming-disk-flink:
    <<: *streaming-disk
    system: flink
    command: ./peer run flink ${temp} -Xmx1g greenbuildings-streaming --state rocksdb --checkpoint-dir ${scratch}/checkpoints --checkpoint-interval 1s --input ${data.readings} --output ${output}

  # No window closes before the input ends, and there is room for few of them.
  streaming-spilled:
    <<: &streaming-spilled {workload: streaming-spilled, check: {keys: 2}}
    job: --mode streaming --state badger --memory 32MiB --checkpoint-dir ${scratch}/checkpoints --checkpoint-interval 1s greenbuildings --max-delay 24h --input ${data.readings} --output ${output}

  # The next four have 1 GiB each. Flink's sort shuffle is kept out of reach, since its read buffers would come on top.
  sort:
    <<: &sort {workload: sort, check: {command: "${sluice} run sort --validate --input ${data.records} --output ${output}"}}
    job: --memory 1GiB sort --input ${data.records} --output ${output}
  sort-plain:
    <<: *sort
    system: plain
    command: .build/plain sort --input ${data.records} --output ${output}
  sort-flink:
    <<: *sort
    system: flink
    command: ./peer run flink ${temp} -Xms192m -Xmx192m sort --input ${data.records} --output ${output} --taskmanager.memory.managed.size 800m --taskmanager.memory.network.min 32m
      --taskmanager.memory.network.max 32m --taskmanager.network.sort-shuffle.min-parallelism 100000 --taskmanager.network.compression.codec NONE
  sort-spark:
    <<: *sort
    system: spark
    command: ./peer run spark ${temp} -Xms1g -Xmx1g sort --input ${data.records} --output ${output} --split-mib 128 --partition-mib 4 --spark.shuffle.file.buffer 1m
  sort-spark-sql:
    <<: *sort
    system: spark-sql
    command: ./peer run spark-sql ${temp} -Xms1g -Xmx1g sort --input ${data.records} --output ${output} --split-mib 1024 --partition-mib 64 --spark.shuffle.file.buffer 256k

  tpch-q3:
    <<: &tpch-q3 {workload: tpch-q3, check: {keys: 1}}
    job: --memory 1GiB tpch-q3 --input ${data.tables} --output ${output}
  tpch-q3-plain:
    <<: *tpch-q3
    system: plain
    command: .build/plain tpch-q3 --input ${data.tables} --output ${output}
  tpch-q3-flink:
    <<: *tpch-q3
    system: flink
    command: ./peer run flink ${temp} -Xms480m -Xmx480m tpch-q3 --input ${data.tables} --output ${output} --taskmanager.memory.managed.size 512m --taskmanager.memory.network.min 32m
      --taskmanager.memory.network.max 32m --taskmanager.network.sort-shuffle.min-parallelism 100000 --taskmanager.network.compression.codec NONE
  tpch-q3-spark:
    <<: *tpch-q3
    system: spark
    command: ./peer run spark ${temp} -Xms1g -Xmx1g tpch-q3 --input ${data.tables} --output ${output}
  tpch-q3-spark-sql:
    <<: *tpch-q3
    system: spark-sql
    command: ./peer run spark-sql ${temp} -Xms1g -Xmx1g tpch-q3 --input ${data.tables} --output ${output}

  pagerank:
    <<: &pagerank {workload: pagerank, check: {keys: 1}}
    job: --memory 1GiB pagerank --iterations 10 --input ${data.edges} --output ${output}
  pagerank-plain:
    <<: *pagerank
    system: plain
    command: .build/plain pagerank --iterations 10 --input ${data.edges} --output ${output}
  pagerank-flink:
    <<: *pagerank
    system: flink
    command: ./peer run flink ${temp} -Xms128m -Xmx128m pagerank --iterations 10 --input ${data.edges} --output ${output} --taskmanager.memory.managed.size 864m --taskmanager.memory.network.min 32m
      --taskmanager.memory.network.max 32m --taskmanager.network.sort-shuffle.min-parallelism 100000 --taskmanager.network.compression.codec NONE
  pagerank-spark:
    <<: *pagerank
    system: spark
    command: ./peer run spark ${temp} -Xms1g -Xmx1g pagerank --iterations 10 --input ${data.edges} --output ${output} --partition-mib 4
  pagerank-spark-sql:
    <<: *pagerank
    system: spark-sql
    command: ./peer run spark-sql ${temp} -Xms1g -Xmx1g pagerank --iterations 10 --input ${data.edges} --output ${output}

  components:
    <<: &components {workload: components, check: {keys: 1}}
    job: --memory 1GiB components --input ${data.edges} --output ${output}
  components-plain:
    <<: *components
    system: plain
    command: .build/plain components --input ${data.edges} --output ${output}
  components-flink:
    <<: *components
    system: flink
    command: ./peer run flink ${temp} -Xms128m -Xmx128m components --input ${data.edges} --output ${output} --taskmanager.memory.managed.size 864m --taskmanager.memory.network.min 32m
      --taskmanager.memory.network.max 32m --taskmanager.network.sort-shuffle.min-parallelism 100000 --taskmanager.network.compression.codec NONE
  components-spark:
    <<: *components
    system: spark
    command: ./peer run spark ${temp} -Xms1g -Xmx1g components --input ${data.edges} --output ${output} --partition-mib 4
  components-spark-sql:
    <<: *components
    system: spark-sql
    command: ./peer run spark-sql ${temp} -Xms1g -Xmx1g components --input ${data.edges} --output ${output}

  kafka:
    <<: &kafka {workload: kafka,
      output: kafka, check: {command: "java -cp .build/kafka/kafka.jar:.build/kafka/dependency/* peers.SameMessages ${data.messages} ${output}"}}
    needs: [kafkacopy]
    job: --mode streaming --checkpoint-dir ${scratch}/checkpoints --checkpoint-interval 1s .build/kafkacopy --input ${data.messages} --output ${output}
  kafka-flink:
    <<: *kafka
    system: flink
    command: ./peer run flink ${temp} -Xms1g -Xmx1g kafkacopy --checkpoint-dir ${scratch}/checkpoints --checkpoint-interval 1s --input ${data.messages} --output ${output}

  nexmark:
    <<: &nexmark {workload: nexmark, records: "${events}"}
    job: --mode streaming --checkpoint-dir ${scratch}/checkpoints --checkpoint-interval 1s nexmark --query ${query} --events ${events} --discard
  nexmark-flink:
    <<: *nexmark
    system: flink
    command: ./peer run flink ${temp} -Xms2g -Xmx2g nexmark --query ${query} --events ${events} --checkpoint-dir ${scratch}/checkpoints --checkpoint-interval 1s --discard

  # The timed queries discard their rows. These write them, to show that they agree.
  nexmark-rows:
    <<: &nexmark-rows {workload: nexmark-rows, check: {keys: "${keys}"}}
    job: --mode streaming --checkpoint-dir ${scratch}/checkpoints --checkpoint-interval 1s nexmark --query ${query} --events ${events} --output ${output}
  nexmark-rows-flink:
    <<: *nexmark-rows
    system: flink
    command: ./peer run flink ${temp} -Xms2g -Xmx2g nexmark --query ${query} --events ${events} --checkpoint-dir ${scratch}/checkpoints --checkpoint-interval 1s --output ${output}

suites:
  full:
    experiments: &all [
      wordcount, wordcount-flink, wordcount-spark,
      greenbuildings, greenbuildings-flink, greenbuildings-spark,
      kmeans, kmeans-flink, kmeans-spark,
      kmeans-60m, kmeans-60m-flink, kmeans-60m-spark,
      levenshtein, levenshtein-flink, levenshtein-spark,
      logreg, logreg-flink, logreg-spark,
      logreg-2m, logreg-2m-flink, logreg-2m-spark,
      startup, startup-flink, startup-spark,
      streaming-heap, streaming-heap-flink,
      streaming-disk, streaming-disk-flink,
      streaming-spilled,
      sort, sort-flink, sort-spark, sort-spark-sql,
      tpch-q3, tpch-q3-flink, tpch-q3-spark, tpch-q3-spark-sql,
      pagerank, pagerank-flink, pagerank-spark, pagerank-spark-sql,
      components, components-flink, components-spark, components-spark-sql,
      kafka, kafka-flink,
    ]
  quick:
    experiments: *all
    variables: {text: 50_000, readings: 70_000, points: 100_000, many-points: 600_000, words: 2_000, patients: 1_000, many-patients: 20_000,
      records: 200_000, orders: 30_000, edges: 100_000, messages: 200_000}
    repetitions: 1
  plain:
    experiments: [
      wordcount, wordcount-plain,
      greenbuildings, greenbuildings-plain,
      kmeans, kmeans-plain,
      kmeans-60m, kmeans-60m-plain,
      levenshtein, levenshtein-plain,
      logreg, logreg-plain,
      logreg-2m, logreg-2m-plain,
      streaming-heap, streaming-heap-plain,
      sort, sort-plain,
      tpch-q3, tpch-q3-plain,
      pagerank, pagerank-plain,
      components, components-plain,
    ]
  nexmark:
    experiments: [nexmark, nexmark-flink]
    cross: {query: [q0, q1, q2, q3, q4, q5, q6, q7, q8]}
  nexmark-rows:
    experiments: [nexmark-rows, nexmark-rows-flink]
    variables: {events: 1000000}
    zip:
      query: [q0, q1, q2, q3, q4, q5, q6, q7, q8]
      keys: [5, 5, 2, 4, 3, 3, 1, 5, 1]
    warmups: 0
    repetitions: 1
