package peers;

import java.io.File;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;

/** A peer's command line: the job's name, then flags. One that is given no value is "true". */
final class Options {
  static final int CORES = Runtime.getRuntime().availableProcessors();

  final String job;
  private final Map<String, String> values = new HashMap<>();

  Options(String[] args) {
    if (args.length == 0) {
      throw new IllegalArgumentException("usage: JOB [--FLAG [VALUE]]...");
    }
    job = args[0];
    for (int i = 1; i < args.length; i++) {
      boolean bare = i + 1 == args.length || args[i + 1].startsWith("--");
      values.put(args[i], bare ? "true" : args[++i]);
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

  /** The engine's own settings: the flags with a dot in their name, without the dashes. */
  Map<String, String> settings() {
    return values.keySet().stream()
        .filter(flag -> flag.contains("."))
        .collect(Collectors.toMap(flag -> flag.substring(2), values::get));
  }

  int iterations() {
    return Integer.parseInt(get("--iterations", "10"));
  }

  /** How many partitions hold at most the flag's MiB of the input file each: a multiple of the cores. */
  int partitions(String flag) {
    long roundBytes = CORES * (Long.parseLong(require(flag)) << 20);
    return CORES * (int) (new File(require("--input")).length() / roundBytes + 1);
  }

  /** Reports the job's own time as Sluice does, and exits without waiting for the engine to stop. */
  void finish(long startNanos) {
    double seconds = (System.nanoTime() - startNanos) / 1e9;
    System.err.printf(Locale.ROOT, "%s finished in %.3fs%n", job, seconds);
    Runtime.getRuntime().halt(0);
  }
}
