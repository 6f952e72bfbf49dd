package peers;

import java.io.File;
import org.apache.spark.SparkConf;

/** The settings of both Spark peers. */
final class LocalSpark {
  private LocalSpark() {}

  static SparkConf configuration(Options options) {
    long splitBytes = new File(options.require("--input")).length() / Options.CORES + 1;
    SparkConf configuration =
        new SparkConf()
            .setAppName(options.job)
            .setMaster("local[" + Options.CORES + "]")
            .set("spark.driver.host", "127.0.0.1")
            .set("spark.driver.bindAddress", "127.0.0.1")
            .set("spark.ui.enabled", "false")
            .set("spark.ui.showConsoleProgress", "false")
            .set("spark.shuffle.compress", "false")
            .set("spark.shuffle.spill.compress", "false")
            .set("spark.shuffle.checksum.enabled", "false")
            .set("spark.broadcast.compress", "false")
            .set("spark.broadcast.checksum", "false")
            .set("spark.kryo.referenceTracking", "false")
            .set("spark.kryo.unsafe", "true")
            .set("spark.locality.wait", "0")
            .set("spark.hadoop.mapreduce.fileoutputcommitter.algorithm.version", "2")
            .set("spark.hadoop.mapreduce.input.fileinputformat.split.minsize", Long.toString(splitBytes));
    options.settings().forEach(configuration::set);
    return configuration;
  }
}
