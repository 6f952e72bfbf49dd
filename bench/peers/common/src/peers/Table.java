package peers;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.io.InputStream;
import java.util.List;

/** The text inputs as rows of integers, with each job's filter and projection pushed into the scan. */
enum Table implements Scan<long[]> {
  EDGES("", ',', "source", "target") {
    @Override
    boolean parse(Cells cells, long[] row) {
      row[0] = cells.nextLong();
      row[1] = cells.nextLong();
      return true;
    }
  },

  CUSTOMERS("/customer.tbl", '|', "customer") {
    @Override
    boolean parse(Cells cells, long[] row) {
      row[0] = cells.nextLong();
      cells.skip(5);
      return cells.nextEquals(SEGMENT);
    }
  },

  /** A date is the number YYYYMMDD. */
  ORDERS("/orders.tbl", '|', "orderkey", "customer", "date", "priority") {
    @Override
    boolean parse(Cells cells, long[] row) {
      row[0] = cells.nextLong();
      row[1] = cells.nextLong();
      cells.skip(2);
      row[2] = cells.nextDigits();
      if (row[2] >= DATE) {
        return false;
      }
      cells.skip(2);
      row[3] = cells.nextLong();
      return true;
    }
  },

  /** Revenue is in ten-thousandths, since prices and discounts have two decimals. */
  LINE_ITEMS("/lineitem.tbl", '|', "orderkey", "revenue") {
    @Override
    boolean parse(Cells cells, long[] row) {
      row[0] = cells.nextLong();
      cells.skip(4);
      row[1] = cells.nextDigits() * (100 - cells.nextDigits());
      cells.skip(3);
      return cells.nextDigits() > DATE;
    }
  };

  private static final byte[] SEGMENT = "BUILDING".getBytes(US_ASCII);
  private static final long DATE = 1995_03_15;

  final List<String> columns;
  private final String suffix;
  private final char separator;

  Table(String suffix, char separator, String... columns) {
    this.suffix = suffix;
    this.separator = separator;
    this.columns = List.of(columns);
  }

  /** Fills the row, and reports whether the job wants it. */
  abstract boolean parse(Cells cells, long[] row);

  String file(Options options) {
    return options.require("--input") + suffix;
  }

  @Override
  public Cursor<long[]> open(InputStream stream, long from, long to) throws IOException {
    Lines lines = new Lines(stream, from, to);
    Cells cells = new Cells(separator);
    long[] row = new long[columns.size()];
    return () -> {
      while (lines.next()) {
        cells.reset(lines.buffer, lines.start, lines.end);
        if (parse(cells, row)) {
          return row;
        }
      }
      return null;
    };
  }
}
