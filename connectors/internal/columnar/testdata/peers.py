"""pyarrow and DuckDB as writers and readers of columnar files.

    peers.py write FOLDER
    peers.py dump READER:FILE...    writes FILE.READER.json, as spell in peers_test.go would
"""

import datetime
import decimal
import json
import random
import struct
import sys
import uuid

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

ROWS = 300
rng = random.Random(1)
decimal.getcontext().prec = 100
duck = duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 1})


def value(t, nullable=True):
    """Returns a random value of a type, often an extreme one."""
    if pa.types.is_null(t) or nullable and rng.random() < 0.15:
        return None
    if pa.types.is_dictionary(t):
        return rng.choice(["north", "south", "", "é"])
    if pa.types.is_boolean(t):
        return rng.random() < 0.5
    if pa.types.is_integer(t):
        low = -(2 ** (t.bit_width - 1)) if pa.types.is_signed_integer(t) else 0
        high = low + 2**t.bit_width - 1
        return rng.choice([low, high, rng.randint(0, 9), rng.randint(low, high)])
    if pa.types.is_floating(t):
        return rng.choice([rng.uniform(-1e4, 1e4), rng.random(), 1e-6, float("nan"), float("-inf")])
    if pa.types.is_decimal(t):
        most = 10 ** rng.randint(1, t.precision) - 1
        return decimal.Decimal(rng.choice([most, -most, rng.randint(-most, most)])).scaleb(-t.scale)
    if pa.types.is_string(t) or pa.types.is_large_string(t) or pa.types.is_string_view(t):
        return "".join(rng.choices('ab ",\n é😀', k=rng.randint(0, 20)))
    if t == pa.uuid():
        return rng.randbytes(16)
    if pa.types.is_fixed_size_binary(t):
        return rng.randbytes(t.byte_width)
    if pa.types.is_binary(t) or pa.types.is_large_binary(t):
        return rng.randbytes(rng.randint(0, 9))
    if pa.types.is_date(t):
        return datetime.date.fromordinal(rng.randint(1, 3652059))
    if pa.types.is_time(t):
        return rng.randrange(86400 * 10**9 // NANOS[t.unit])
    if pa.types.is_timestamp(t):
        return rng.randint(-(2**62), 2**62) // NANOS[t.unit]
    if pa.types.is_map(t):
        return [(key, value(t.item_type)) for key in rng.sample("abcdef", rng.randint(0, 3))]
    if pa.types.is_struct(t):
        return {f.name: value(f.type, f.nullable) for f in t}
    return [value(t.value_type, t.value_field.nullable) for _ in range(getattr(t, "list_size", rng.randint(0, 3)))]


NANOS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
POINT = pa.struct([pa.field("x", pa.float64(), False), ("tags", pa.list_(pa.string())), ("price", pa.decimal128(30, 4))])
TYPES = [
    pa.null(), pa.bool_(), pa.int8(), pa.int16(), pa.int32(), pa.int64(), pa.uint8(), pa.uint16(), pa.uint32(), pa.uint64(),
    pa.float16(), pa.float32(), pa.float64(), pa.decimal128(5, 2), pa.decimal128(18, 0), pa.decimal128(38, 10), pa.decimal256(70, 30),
    pa.string(), pa.large_string(), pa.binary(), pa.large_binary(), pa.binary(3), pa.uuid(), pa.dictionary(pa.int8(), pa.string()),
    pa.date32(), pa.date64(), pa.time32("s"), pa.time32("ms"), pa.time64("us"), pa.time64("ns"),
    pa.timestamp("s"), pa.timestamp("ms", "UTC"), pa.timestamp("us"), pa.timestamp("us", "Asia/Tokyo"), pa.timestamp("ns", "UTC"),
    pa.list_(pa.int32()), pa.large_list(pa.list_(pa.bool_())), pa.list_(pa.field("item", pa.string(), False)), pa.list_(pa.int16(), 2),
    POINT, pa.list_(POINT), pa.struct([("inner", POINT)]), pa.map_(pa.string(), pa.int64()), pa.map_(pa.string(), pa.list_(POINT)),
]


def table_of(types):
    fields = [pa.field("id", pa.int64(), False)] + [pa.field(f"c{i}", t) for i, t in enumerate(types)]
    columns = [range(ROWS)] + [pa.array([value(t) for _ in range(ROWS)], t) for t in types]
    return pa.table(columns, schema=pa.schema(fields))


def write(folder):
    table = table_of(TYPES)
    small = {"row_group_size": 130, "data_page_size": 512, "write_batch_size": 40}
    ways = {
        "default": {},
        "old": {"version": "2.4", "use_deprecated_int96_timestamps": True, "use_compliant_nested_type": False, "compression": "gzip"},
        "v2": {**small, "data_page_version": "2.0", "compression": "zstd", "write_page_checksum": True, "write_page_index": True},
        "plain": {**small, "use_dictionary": False, "compression": "none", "store_decimal_as_integer": True},
        "lz4": {**small, "compression": "lz4", "dictionary_pagesize_limit": 256},
        "brotli": {"compression": "brotli", "compression_level": 1},
    }
    for name, options in ways.items():
        pq.write_table(table, f"{folder}/pyarrow-{name}.parquet", **options)
    pq.write_table(table.slice(0, 0), f"{folder}/pyarrow-empty.parquet")
    encoded = [
        (pa.int32(), "DELTA_BINARY_PACKED"), (pa.int64(), "DELTA_BINARY_PACKED"), (pa.string(), "DELTA_BYTE_ARRAY"),
        (pa.binary(3), "DELTA_BYTE_ARRAY"), (pa.string_view(), "DELTA_LENGTH_BYTE_ARRAY"), (pa.float64(), "BYTE_STREAM_SPLIT"),
        (pa.binary(3), "BYTE_STREAM_SPLIT"), (pa.decimal128(25, 2), "BYTE_STREAM_SPLIT"), (pa.int32(), "BYTE_STREAM_SPLIT"), (pa.bool_(), "RLE"),
    ]
    encodings = {f"c{i}": encoding for i, (_, encoding) in enumerate(encoded)}
    pq.write_table(table_of([t for t, _ in encoded]), f"{folder}/pyarrow-encodings.parquet", use_dictionary=False, column_encoding=encodings, **small)

    for name, create in {"file.arrow": pa.ipc.new_file, "stream.arrows": pa.ipc.new_stream}.items():
        for compression in [None, "zstd", "lz4"]:
            with create(f"{folder}/pyarrow-{compression}-{name}", table.schema, options=pa.ipc.IpcWriteOptions(compression=compression)) as out:
                out.write_table(table, max_chunksize=130)
        create(f"{folder}/pyarrow-empty-{name}", table.schema).close()
    views = table_of([pa.string_view()])
    with pa.ipc.new_file(f"{folder}/views", views.schema) as out:
        out.write_table(views)

    known = table_of([t for t in TYPES if t not in (pa.null(), pa.float16(), pa.decimal256(70, 30))])
    duck.register("known", known)
    query = "SELECT *, (['a', 'b'][id % 2 + 1])::ENUM('a', 'b') AS choice, MAP {id: 'x'} AS numbered, id % 7 AS few, to_json([id]) AS doc FROM known"
    for name, options in {"v1": "PARQUET_VERSION v1", "v2": "PARQUET_VERSION v2, COMPRESSION zstd", "plain": "DICTIONARY_SIZE_LIMIT 1, PARQUET_VERSION v2"}.items():
        duck.execute(f"COPY ({query}) TO '{folder}/duckdb-{name}.parquet' ({options})")
    duck.execute(f"COPY ({query} LIMIT 0) TO '{folder}/duckdb-empty.parquet'")


def spell(scalar):
    t = scalar.type
    if not scalar.is_valid:
        return None
    if pa.types.is_struct(t):
        return [[name, spell(field)] for name, field in scalar.items()]
    if pa.types.is_map(t):
        return [[spell(entry[0]), spell(entry[1])] for entry in scalar.values]
    if pa.types.is_nested(t):
        return [spell(item) for item in scalar.values]
    if pa.types.is_timestamp(t):
        return "%d.%09d" % divmod(scalar.value * NANOS[t.unit], 10**9)
    if pa.types.is_time(t):
        seconds, nanos = divmod(scalar.value * NANOS[t.unit], 10**9)
        return "%02d:%02d:%02d" % (seconds // 3600, seconds // 60 % 60, seconds % 60) + (".%09d" % nanos).rstrip("0").rstrip(".")
    v = scalar.value if pa.types.is_duration(t) else scalar.as_py()
    if isinstance(v, bool):
        return str(v).lower()
    if isinstance(v, float):
        return "NaN" if v != v else "f%x" % struct.unpack("<Q", struct.pack("<d", v))
    if isinstance(v, bytes):
        return "x" + v.hex()
    if isinstance(v, decimal.Decimal):
        return format(v, "f")
    assert isinstance(v, (int, str, uuid.UUID, datetime.date)), t
    return str(v)


def read(reader, path):
    if reader == "duckdb":
        return duck.read_parquet(path).to_arrow_table()
    if path.endswith(".parquet"):
        file = pq.ParquetFile(path, coerce_int96_timestamp_unit="us" if "spark" in path else None, page_checksum_verification=True)
        check_statistics(file)
        return file.read()
    return (pa.ipc.open_stream if path.endswith("s") else pa.ipc.open_file)(path).read_all()


def check_statistics(file):
    """Other engines pass over a row group by its statistics, so wrong ones lose rows."""
    for group in range(file.num_row_groups):
        rows = file.read_row_group(group)
        for i in range(file.metadata.num_columns):
            chunk = file.metadata.row_group(group).column(i)
            name, bounds = chunk.path_in_schema, chunk.statistics
            if name not in rows.column_names or not bounds or not bounds.has_min_max:
                continue
            t = rows[name].type
            if pa.types.is_integer(t) or pa.types.is_decimal(t) or t in (pa.string(), pa.binary(), pa.float64()):
                values = rows[name].drop_null().to_pylist()
                assert all(bounds.min <= v <= bounds.max for v in values if v == v), (name, bounds)
                assert bounds.null_count == rows[name].null_count, (name, bounds)


def dump(task):
    reader, path = task.split(":", 1)
    print(task, flush=True)
    table = read(reader, path)
    table.validate(full=True)
    columns = [[[name, spell(scalar)] for scalar in column] for name, column in zip(table.column_names, table.columns)]
    with open(f"{path}.{reader}.json", "w") as out:
        out.write(json.dumps(list(zip(*columns))))


if sys.argv[1] == "write":
    write(sys.argv[2])
else:
    for task in sys.argv[2:]:
        dump(task)
