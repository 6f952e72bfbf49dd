package peers;

import java.util.HashMap;
import java.util.Locale;
import java.util.Map;

/** A peer's command line: the job's name, then pairs of a flag and its value. */
final class Options {
  static final int CORES = Runtime.getRuntime().availableProcessors();

  final String job;
  private final Map<String, String> values = new HashMap<>();

  Options(String[] args) {
    if (args.length % 2 == 0) {
      throw new IllegalArgumentException("usage: JOB [--FLAG VALUE]...");
    }
    job = args[0];
    for (int i = 1; i < args.length; i += 2) {
      values.put(args[i], args[i + 1]);
    }
  }

  String get(String flag, String fallback) {
    return values.getOrDefault(flag, fallback);
  }

  String require(String flag) {
    String value = values.get(flag);
    if (value == null) {
      throw new IllegalArgumentException(job + " needs " + flag);
    }
    return value;
  }

  int iterations() {
    return Integer.parseInt(get("--iterations", "10"));
  }

  /** Reports the job's own time as Sluice does, and exits without waiting for the engine to stop. */
  void finish(long startNanos) {
    double seconds = (System.nanoTime() - startNanos) / 1e9;
    System.err.printf(Locale.ROOT, "%s finished in %.3fs%n", job, seconds);
    Runtime.getRuntime().halt(0);
  }
}
