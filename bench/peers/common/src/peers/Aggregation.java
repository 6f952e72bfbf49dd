package peers;

import java.util.Iterator;

/**
 * A keyed aggregation in two phases. One instance folds each input split, and {@link #take} packs
 * its partial results into one array for each reducer. Another merges a reducer's arrays.
 */
interface Aggregation extends LineFolder<byte[][]> {
  static Aggregation of(String job) {
    return switch (job) {
      case "wordcount" -> new WordCounts();
      case "greenbuildings" -> new WindowSummaries();
      default -> throw new IllegalArgumentException("no job named " + job);
    };
  }

  void merge(byte[] packed);

  String header();

  Iterator<String> rows();
}
