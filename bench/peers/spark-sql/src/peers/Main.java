package peers;

import java.io.IOException;
import org.apache.spark.SparkConf;
import org.apache.spark.sql.classic.SparkSession;

/** The benchmark's jobs on Spark's DataFrame API, in local mode. */
public final class Main {
  private Main() {}

  public static void main(String[] args) throws IOException {
    Options options = new Options(args);
    try (SparkSession spark = SparkSession.builder().config(configuration(options)).getOrCreate()) {
      spark.sessionState().optimizer(); // built on first use, and part of starting up
      long start = System.nanoTime();
      Frames frames = new Frames(spark, options);
      switch (options.job) {
        case "sort" -> SortJob.run(frames, options);
        case "tpch-q3" -> QueryJob.run(frames);
        case "pagerank" -> GraphJobs.pagerank(frames, options);
        case "components" -> GraphJobs.components(frames);
        default -> throw new IllegalArgumentException("no job named " + options.job);
      }
      options.finish(start);
    }
  }

  private static SparkConf configuration(Options options) {
    return LocalSpark.configuration(options)
        .setIfMissing("spark.sql.shuffle.partitions", Integer.toString(Options.CORES))
        // The jobs choose their own joins and partitions, and an adaptive plan hides its partitioning.
        .setIfMissing("spark.sql.adaptive.enabled", "false")
        .setIfMissing("spark.sql.ansi.enabled", "false")
        .setIfMissing("spark.sql.artifact.isolation.enabled", "false")
        .setIfMissing("spark.sql.inMemoryColumnarStorage.compressed", "false")
        .setIfMissing("spark.sql.ui.explainMode", "simple")
        .set("spark.sql.warehouse.dir", System.getProperty("java.io.tmpdir"));
  }
}
