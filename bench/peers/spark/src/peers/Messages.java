package peers;

import java.io.Serializable;
import java.util.Arrays;
import java.util.Iterator;
import java.util.stream.IntStream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDDLike;
import scala.Tuple2;

/** Shuffles pairs of longs as one array from each task to each partition, so that none is serialized alone. */
final class Messages {
  interface Sender<T> extends Serializable {
    void send(T row, Messages out);
  }

  private final LongList[] packs;

  private Messages(int partitions) {
    packs = new LongList[partitions];
    Arrays.setAll(packs, partition -> new LongList());
  }

  void add(long key, long value) {
    packs[Math.floorMod(Long.hashCode(key), packs.length)].add(key).add(value);
  }

  /** Spark knows the result to be partitioned, so grouping it by the same partitioner shuffles no more. */
  static <T> JavaPairRDD<Long, Long> shuffle(JavaRDDLike<T, ?> rows, HashPartitioner partitioner, Sender<T> sender) {
    int partitions = partitioner.numPartitions();
    return rows.mapPartitionsToPair(
            partition -> {
              Messages out = new Messages(partitions);
              partition.forEachRemaining(row -> sender.send(row, out));
              return IntStream.range(0, partitions).mapToObj(i -> new Tuple2<>(i, out.packs[i].toArray())).iterator();
            })
        .partitionBy(partitioner)
        .mapPartitionsToPair(Messages::unpack, true);
  }

  private static Iterator<Tuple2<Long, Long>> unpack(Iterator<Tuple2<Integer, long[]>> packs) {
    return new Iterator<>() {
      private long[] pack = {};
      private int at;

      @Override
      public boolean hasNext() {
        while (at == pack.length && packs.hasNext()) {
          pack = packs.next()._2();
          at = 0;
        }
        return at < pack.length;
      }

      @Override
      public Tuple2<Long, Long> next() {
        hasNext();
        return new Tuple2<>(pack[at++], pack[at++]);
      }
    };
  }
}
