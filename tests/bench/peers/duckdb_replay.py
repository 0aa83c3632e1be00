"""Reads FILE, joins outcomes to predictions and prints the pairs, their exact AUC and the query's seconds."""

import sys
import time

import duckdb

QUERY = """
WITH events AS MATERIALIZED (
    SELECT model, id, score, actual FROM {reader},
        columns = {{model: 'VARCHAR', id: 'VARCHAR', score: 'DOUBLE', version: 'VARCHAR', actual: 'INTEGER'}})
), by_score AS (
    SELECT p.score, sum(o.actual)::DOUBLE AS positives, sum(1 - o.actual)::DOUBLE AS negatives
    FROM events p JOIN events o USING (model, id)
    WHERE p.score IS NOT NULL AND o.actual IS NOT NULL GROUP BY p.score
), ranked AS (
    SELECT *, sum(negatives) OVER (ORDER BY score ROWS UNBOUNDED PRECEDING) - negatives / 2 AS beaten FROM by_score
)
SELECT sum(positives + negatives)::BIGINT, sum(positives * beaten) / (sum(positives) * sum(negatives)) FROM ranked
"""


def main(path: str) -> None:
    reader = "read_csv(?, header = true" if path.endswith(".csv") else "read_json(?, format = 'newline_delimited'"
    connection = duckdb.connect()
    connection.execute("SET enable_progress_bar = false")
    started = time.perf_counter()
    pairs, auc = connection.execute(QUERY.format(reader=reader), [path]).fetchall()[0]
    print(pairs, auc, time.perf_counter() - started)


if __name__ == "__main__":
    main(sys.argv[1])
