package peers;

import org.apache.commons.collections4.IteratorUtils;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.classic.SparkSession;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/** Sources and sinks in Spark's internal row form, which spares its CSV parser and its encoders. */
record Frames(SparkSession spark, Options options) {
  JavaSparkContext context() {
    return JavaSparkContext.fromSparkContext(spark.sparkContext());
  }

  Dataset<Row> of(JavaRDD<InternalRow> rows, StructType schema) {
    return spark.internalCreateDataFrame(rows.rdd(), schema, false);
  }

  Dataset<Row> read(Table table) {
    StructType schema = new StructType();
    for (String column : table.columns) {
      schema = schema.add(column, DataTypes.LongType, false);
    }
    int width = schema.size();
    JavaRDD<InternalRow> rows =
        Rdds.read(context(), table.file(options), table, Options.CORES)
            .mapPartitions(
                partition -> {
                  UnsafeRow row = UnsafeRow.createFromByteArray((1 + width) * Long.BYTES, width);
                  return IteratorUtils.transformedIterator(
                      partition,
                      values -> {
                        for (int i = 0; i < width; i++) {
                          row.setLong(i, values[i]);
                        }
                        return row;
                      });
                });
    return of(rows, schema);
  }

  void write(Dataset<Row> rows, String header, RowWriter<InternalRow> writer) {
    Rdds.write(rows.queryExecution().toRdd().toJavaRDD(), options, header, writer);
  }
}
