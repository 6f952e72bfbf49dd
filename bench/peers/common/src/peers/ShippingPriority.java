package peers;

import java.util.Locale;

/** The answer of TPC-H query 3. Its filters are in {@link Table}. */
final class ShippingPriority {
  static final String HEADER = "l_orderkey,revenue,o_orderdate,o_shippriority";
  static final int LIMIT = 10;

  private ShippingPriority() {}

  /** Takes revenue and date as {@link Table} gives them. */
  static String row(long order, long revenue, long date, long priority) {
    return String.format(
        Locale.ROOT, "%d,%s,%04d-%02d-%02d,%d",
        order, revenue / 1e4, date / 10_000, date / 100 % 100, date % 100, priority);
  }
}
