package peers;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.commons.collections4.IteratorUtils;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;

/** The nearest dictionary word for each word. The driver indexes the dictionary and broadcasts it. */
final class SpellingJob {
  private SpellingJob() {}

  static void run(JavaSparkContext spark, Options options) throws IOException {
    Broadcast<Dictionary> dictionary =
        spark.broadcast(new Dictionary(Files.readAllBytes(Path.of(options.require("--dictionary")))));
    JavaRDD<String> rows =
        Rdds.read(spark, options.require("--input"), Speller.WORDS, Options.CORES)
            .mapPartitions(words -> IteratorUtils.transformedIterator(words, new Speller(dictionary.value())::lookUp));
    Rdds.write(rows, options, Speller.HEADER, (row, part) -> part.writeLine(row));
  }
}
