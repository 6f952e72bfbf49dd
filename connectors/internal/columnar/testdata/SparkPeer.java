import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;

import com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import scala.jdk.javaapi.CollectionConverters;

/**
 * Spark as a writer and a reader of Parquet: SparkPeer FOLDER FILE... writes files in the folder.
 * For those and the ones named, it writes FILE.spark.json, as spell in peers_test.go would.
 */
public class SparkPeer {
    static final String QUERY = """
        SELECT id, nullif(id % 3, 0) = 1 AS flag, tinyint(id % 256 - 128) AS tiny, smallint(id * -50) AS small, nullif(hash(id), hash(5L)) AS medium,
          xxhash64(id) AS large, float(id / 7) AS single, if(id = 3, double('NaN'), sqrt(id)) AS root,
          if(id % 5 = 0, NULL, cast(hash(id) % 1000000 / 100 AS decimal(9, 2))) AS cents, cast(xxhash64(id) / 1e9 AS decimal(18, 6)) AS micros,
          cast(xxhash64(id) AS decimal(20, 0)) * cast(hash(id) / 1e4 AS decimal(12, 4)) AS huge,
          if(id % 4 = 0, NULL, concat('é😀 "', id % 20)) AS word, md5(string(id)) AS digest, unhex(md5(string(id))) AS bytes,
          date_add(date'0001-01-01', int(id * 6000)) AS day,
          if(id = 0, timestamp'9999-12-31 23:59:59.999999', timestamp_micros(xxhash64(id) div 1000)) AS at,
          cast(timestamp_micros(hash(id) * 1000001L) AS timestamp_ntz) AS wall,
          if(id % 6 = 0, NULL, transform(array_repeat(id, int(id % 4)), (n, i) -> nullif(n + i, 10))) AS numbers,
          array(array(id), array_repeat(id, int(id % 3))) AS grid,
          if(id % 7 = 0, NULL, named_struct('x', id / 2, 'tags', array_repeat(string(id), int(id % 3)))) AS point,
          array_repeat(named_struct('only', id), int(id % 3)) AS singles,
          if(id % 8 = 0, NULL, map('a', array(id), 'b', NULL)) AS lookup
        FROM range(0, 600, 1, 1)""";

    public static void main(String[] args) throws Exception {
        SparkSession spark = SparkSession.builder().master("local[1]")
            .config("spark.ui.enabled", false).config("spark.driver.host", "127.0.0.1").config("spark.driver.bindAddress", "127.0.0.1")
            .config("spark.sql.session.timeZone", "UTC").config("spark.sql.datetime.java8API.enabled", true)
            .config("spark.sql.codegen.wholeStage", false).getOrCreate();
        spark.sparkContext().setLogLevel("WARN");
        List<String> files = new ArrayList<>(List.of(args).subList(1, args.length));
        Dataset<Row> rows = spark.sql(QUERY);
        files.add(write(rows, args[0] + "/spark-default", Map.of()));
        files.add(write(rows.limit(0), args[0] + "/spark-empty", Map.of()));
        spark.conf().set("spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS");
        files.add(write(rows, args[0] + "/spark-v2", Map.of("compression", "zstd", "parquet.writer.version", "v2", "parquet.block.size", "20000", "parquet.page.row.count.limit", "70")));
        spark.conf().set("spark.sql.parquet.writeLegacyFormat", true);
        files.add(write(rows, args[0] + "/spark-legacy", Map.of("compression", "lz4")));
        for (String file : files) {
            List<Object> spelled = spark.read().parquet(file).collectAsList().stream().map(SparkPeer::spell).toList();
            Files.write(Path.of(file + ".spark.json"), new ObjectMapper().writeValueAsBytes(spelled));
        }
        spark.stop();
    }

    static String write(Dataset<Row> rows, String folder, Map<String, String> options) throws Exception {
        rows.write().options(options).parquet(folder);
        try (var parts = Files.newDirectoryStream(Path.of(folder), "part-*")) {
            return Files.copy(parts.iterator().next(), Path.of(folder + ".parquet")).toString();
        }
    }

    static Object spell(Object value) {
        List<Object> parts = new ArrayList<>();
        if (value instanceof Row row) {
            for (int i = 0; i < row.size(); i++) {
                parts.add(Arrays.asList(row.schema().fieldNames()[i], spell(row.get(i))));
            }
        } else if (value instanceof scala.collection.Map<?, ?> map) {
            CollectionConverters.asJava(map).forEach((key, item) -> parts.add(Arrays.asList(spell(key), spell(item))));
        } else if (value instanceof scala.collection.Seq<?> items) {
            CollectionConverters.asJava(items).forEach(item -> parts.add(spell(item)));
        } else if (value instanceof Double || value instanceof Float) {
            double number = ((Number) value).doubleValue();
            return Double.isNaN(number) ? "NaN" : "f" + Long.toHexString(Double.doubleToLongBits(number));
        } else if (value instanceof LocalDateTime wall) {
            return spell(wall.toInstant(ZoneOffset.UTC));
        } else if (value instanceof Instant at) {
            return String.format("%d.%09d", at.getEpochSecond(), at.getNano());
        } else if (value instanceof byte[] bytes) {
            return "x" + HexFormat.of().formatHex(bytes);
        } else if (value instanceof BigDecimal decimal) {
            return decimal.toPlainString();
        } else {
            return value == null ? null : value.toString();
        }
        return parts;
    }
}
