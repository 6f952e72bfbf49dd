package peers;

import org.apache.commons.collections4.IteratorUtils;
import org.apache.spark.HashPartitioner;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.Optional;
import org.apache.spark.storage.StorageLevel;
import scala.Tuple2;

/** The graph jobs. Adjacency lists and vertex values share a partitioner, so only messages are shuffled. */
final class GraphJobs {
  private static final StorageLevel SPILLABLE = StorageLevel.MEMORY_AND_DISK();

  private GraphJobs() {}

  static void pagerank(JavaSparkContext spark, Options options) {
    HashPartitioner partitioner = new HashPartitioner(options.partitions("--partition-mib"));
    var lists = adjacency(spark, options, partitioner, (edge, out) -> out.add(edge[0], edge[1]));
    var sums = sum(Messages.shuffle(lists, partitioner, (list, out) -> share(1, list._2(), out)), partitioner);
    long vertices = lists.cogroup(sums).count();
    double base = baseRank(sums, vertices);
    for (int round = 1; round < options.iterations(); round++) {
      double current = base;
      var previous = sums;
      var shares =
          Messages.shuffle(
              lists.leftOuterJoin(sums).values(),
              partitioner,
              (vertex, out) -> share(rank(current, vertex._2()), vertex._1(), out));
      sums = sum(shares, partitioner);
      base = baseRank(sums, vertices);
      previous.unpersist(false);
    }
    double last = base;
    write(lists.fullOuterJoin(sums).mapValues(vertex -> rank(last, vertex._2()) / vertices), options, Graphs.RANK_HEADER);
  }

  private static void share(double rank, long[] targets, Messages out) {
    long share = Double.doubleToRawLongBits(rank / targets.length);
    for (long target : targets) {
      out.add(target, share);
    }
  }

  private static JavaPairRDD<Long, Double> sum(JavaPairRDD<Long, Long> shares, HashPartitioner partitioner) {
    return shares
        .combineByKey(
            share -> new double[] {Double.longBitsToDouble(share)},
            (sum, share) -> {
              sum[0] += Double.longBitsToDouble(share);
              return sum;
            },
            (a, b) -> new double[] {a[0] + b[0]},
            partitioner)
        .mapValues(sum -> sum[0])
        .persist(SPILLABLE);
  }

  private static double baseRank(JavaPairRDD<Long, Double> sums, long vertices) {
    return Graphs.baseRank(sums.values().fold(0.0, Double::sum), vertices);
  }

  private static double rank(double base, Optional<Double> received) {
    return base + Graphs.DAMPING * received.orElse(0.0);
  }

  /** A vertex's label, and whether the last round changed it. */
  static final class Label {
    private final long value;
    private final boolean changed;

    Label(long old, long offer) {
      value = Math.min(old, offer);
      changed = offer < old;
    }
  }

  static void components(JavaSparkContext spark, Options options) {
    HashPartitioner partitioner = new HashPartitioner(options.partitions("--partition-mib"));
    var lists =
        adjacency(
            spark,
            options,
            partitioner,
            (edge, out) -> {
              out.add(edge[0], edge[1]);
              out.add(edge[1], edge[0]);
            });
    // The first round needs no messages.
    JavaPairRDD<Long, Label> labels =
        lists.mapPartitionsToPair(
                partition ->
                    IteratorUtils.transformedIterator(
                        partition, list -> new Tuple2<>(list._1(), new Label(list._1(), Graphs.least(list._1(), list._2())))),
                true)
            .persist(SPILLABLE);
    for (long changed = workset(labels).count(); changed > 0; ) {
      var previous = labels;
      var offers =
          Messages.shuffle(workset(labels).join(lists).values(), partitioner, GraphJobs::offer)
              .reduceByKey(partitioner, (a, b) -> a <= b ? a : b);
      labels =
          labels.leftOuterJoin(offers)
              .mapValues(vertex -> new Label(vertex._1().value, vertex._2().orElse(Long.MAX_VALUE)))
              .persist(SPILLABLE);
      changed = workset(labels).count();
      previous.unpersist(false);
    }
    write(labels.mapValues(label -> label.value), options, Graphs.COMPONENT_HEADER);
  }

  private static JavaPairRDD<Long, Label> workset(JavaPairRDD<Long, Label> labels) {
    return labels.filter(vertex -> vertex._2().changed);
  }

  /** Offers a label to the neighbours that it could lower: none has a label above its own id. */
  private static void offer(Tuple2<Label, long[]> vertex, Messages out) {
    for (long neighbour : vertex._2()) {
      if (vertex._1().value < neighbour) {
        out.add(neighbour, vertex._1().value);
      }
    }
  }

  private static JavaPairRDD<Long, long[]> adjacency(
      JavaSparkContext spark, Options options, HashPartitioner partitioner, Messages.Sender<long[]> sender) {
    var edges = Rdds.read(spark, Table.EDGES.file(options), Table.EDGES, partitioner.numPartitions());
    return Messages.shuffle(edges, partitioner, sender)
        .combineByKey(target -> new LongList().add(target), LongList::add, LongList::addAll, partitioner)
        .mapValues(LongList::toArray)
        .persist(SPILLABLE);
  }

  private static <T> void write(JavaPairRDD<Long, T> rows, Options options, String header) {
    Rdds.write(rows, options, header, (row, part) -> part.writeLine(row._1() + "," + row._2()));
  }
}
