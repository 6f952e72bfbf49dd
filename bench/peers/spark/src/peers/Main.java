package peers;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import org.apache.commons.collections4.IteratorUtils;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.TextInputFormat;
import org.apache.spark.HashPartitioner;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.Function0;
import scala.Tuple2;

/** The benchmark's jobs on Spark's RDD API, in local mode. */
public final class Main {
  /** The jobs that gain more from Kryo than it costs to start. */
  private static final Set<String> SHUFFLING_OBJECTS = Set.of("sort", "tpch-q3", "pagerank", "components");

  private Main() {}

  public static void main(String[] args) throws IOException {
    Options options = new Options(args);
    SparkConf configuration = LocalSpark.configuration(options);
    if (SHUFFLING_OBJECTS.contains(options.job)) {
      configuration.registerKryoClasses(
          new Class<?>[] {SortJob.Row.class, GraphJobs.Label.class, LongList.class, long[].class, long[][].class});
    }
    try (JavaSparkContext spark = new JavaSparkContext(configuration)) {
      FileSystem.getLocal(spark.hadoopConfiguration()).setWriteChecksum(false);
      long start = System.nanoTime();
      switch (options.job) {
        case "kmeans" -> kmeans(spark, options);
        case "levenshtein" -> SpellingJob.run(spark, options);
        case "logreg" -> RegressionJob.run(spark, options);
        case "sort" -> SortJob.run(spark, options);
        case "tpch-q3" -> QueryJob.run(spark, options);
        case "pagerank" -> GraphJobs.pagerank(spark, options);
        case "components" -> GraphJobs.components(spark, options);
        default -> aggregate(spark, options);
      }
      options.finish(start);
    }
  }

  private static void aggregate(JavaSparkContext spark, Options options) {
    String job = options.job;
    fold(spark, options, () -> Aggregation.of(job))
        .flatMapToPair(Main::numbered)
        .partitionBy(new HashPartitioner(Options.CORES))
        .mapPartitions(
            packs -> {
              Aggregation merged = Aggregation.of(job);
              packs.forEachRemaining(pack -> merged.merge(pack._2()));
              return IteratorUtils.chainedIterator(List.of(merged.header()).iterator(), merged.rows());
            })
        .saveAsTextFile(options.require("--output"));
  }

  private static Iterator<Tuple2<Integer, byte[]>> numbered(byte[][] packs) {
    List<Tuple2<Integer, byte[]>> pairs = new ArrayList<>();
    for (byte[] pack : packs) {
      pairs.add(new Tuple2<>(pairs.size(), pack));
    }
    return pairs.iterator();
  }

  private static void kmeans(JavaSparkContext spark, Options options) throws IOException {
    double[][] centroids = Centroids.read(options.require("--centroids"));
    int dimension = centroids.length;
    JavaRDD<double[]> blocks = fold(spark, options, () -> new PointBlocks(dimension)).cache();
    for (int round = 0; round < options.iterations(); round++) {
      double[][] current = centroids;
      double[] totals = blocks.map(block -> Centroids.assign(current, block)).reduce(Centroids::addTotals);
      centroids = Centroids.move(current, totals);
    }
    List<String> rows = Centroids.rows(centroids);
    rows.add(0, Centroids.header(dimension));
    Files.write(Files.createDirectories(Path.of(options.require("--output"))).resolve("part-00000"), rows);
  }

  /** Folds the lines of each input split as bytes: no line becomes a String. */
  private static <T> JavaRDD<T> fold(JavaSparkContext spark, Options options, Function0<LineFolder<T>> newFolder) {
    return spark
        .hadoopFile(options.require("--input"), TextInputFormat.class, LongWritable.class, Text.class, Options.CORES)
        .mapPartitions(
            lines -> {
              LineFolder<T> folder = newFolder.call();
              List<T> records = new ArrayList<>();
              while (lines.hasNext()) {
                Text line = lines.next()._2();
                folder.add(line.getBytes(), 0, line.getLength());
                if (folder.isFull()) {
                  records.add(folder.take());
                }
              }
              records.add(folder.take());
              return records.iterator();
            });
  }
}
