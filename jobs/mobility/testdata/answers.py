"""Writes the answers in this folder with DuckDB. Run it here, with sluice on the PATH."""
import subprocess
import tempfile

import duckdb


def answer(name, rows, areas, zone, query):
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["sluice", "gen", "mobility", "--rows", str(rows), "--output", f"{folder}/in.csv"], check=True)
        duckdb.sql(f"""set timezone = '{zone}';
            create or replace table readings as
            from read_csv('{folder}/in.csv', types = {{'timestamp': 'timestamptz'}}) where area in {areas};
            copy ({query}) to '{name}.csv'""")


answer("profile", 16000, ["area-03"], "America/New_York", """
    with keyed as (
        select area, year(timestamp) as year, quarter(timestamp) as quarter,
            if(isodow(timestamp) > 5, 'weekend', 'weekday') as day_type,
            printf('%02d:00-%02d:00', hour(timestamp) // 4 * 4, hour(timestamp) // 4 * 4 + 4) as slot, user_type, count
        from readings),
    ranked as (
        select *, row_number() over (w order by count) as rank, count(*) over w as n from keyed
        window w as (partition by area, year, quarter, day_type, slot, user_type))
    select area, year, quarter, day_type, slot, user_type, count(*) as readings, avg(count) as mean,
        avg(count) filter (rank <= ceil(n / 10)) as lowest_tenth,
        avg(count) filter (rank > n - ceil(n / 10)) as highest_tenth
    from ranked group by all order by all""")

answer("totals", 1100, ["area-01", "area-05", "area-12"], "America/St_Johns", """
    select strftime(timestamp, '%Y-%m-%d') as day, strftime(timestamp, '%H:%M') as quarter_hour,
        strftime(timestamp at time zone 'UTC', '%Y-%m-%dT%H:%M:%SZ') as start, user_type,
        count(*) as readings, sum(count) as sum, avg(count) as mean
    from readings group by all order by all""")
