"""Asks questions of many captures at once, on Spark. docs/fleets.md is its manual.

The folders must be at the same path on the driver and on every executor.
"""
import argparse
import subprocess
import sys
from pathlib import Path

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as sql

# kanalyze's exit status for a cut or damaged capture, whose good part it has still exported.
DAMAGED = 3


class Refusal(Exception):
    """The question cannot be answered from these folders."""


def tell(spark: SparkSession, message: str) -> None:
    """spark-submit mixes Python's stderr into the results, so this goes by way of the JVM's."""
    jvm = spark.sparkContext._jvm
    assert jvm is not None
    jvm.java.lang.System.err.println(message)


def convert(spark: SparkSession, captures: Path, tables: Path, kanalyze: str) -> int:
    def export(capture: Path) -> tuple[Path, int, str]:
        command = [kanalyze, "export", str(capture), "--to", "parquet", "-j", "0", "-o", str(tables)]
        ended = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
        return capture, ended.returncode, ended.stderr.strip()

    paths = sorted(captures.rglob("*.krec"))
    if not paths:
        raise Refusal(f"there is no *.krec file under {captures}")
    context = spark.sparkContext
    results = context.parallelize(paths, min(len(paths), 8 * context.defaultParallelism)).map(export).collect()
    faults = [result for result in results if result[1]]
    for capture, status, message in faults:
        tell(spark, f"{capture} {'is damaged' if status == DAMAGED else 'was left out'}: {message}")
    tell(spark, f"Converted {len(paths) - len(faults)} of {len(paths)} captures whole.")
    return DAMAGED if faults else 0


def spans_read(spark: SparkSession, tables: Path, kind: str, condition: str) -> DataFrame:
    """As in kanalyze's own reports, idle waits are left out, and loss is told."""
    folder = tables / "".join(letter if letter.isalnum() else "_" for letter in kind)
    if not folder.is_dir():
        raise Refusal(f"no capture in {tables} has the kind {kind}")
    flawed = spark.read.parquet(str(tables / "captures")).where("lost_events > 0 OR damaged_chunks > 0 OR cut")
    if count := flawed.count():
        tell(spark, f"Warning: {count} of the captures lost events or are damaged; see their table.")
    spans = spark.read.option("mergeSchema", True).parquet(str(folder)).where(condition)
    return spans.where("NOT idle") if "idle" in spans.columns else spans


def top(spans: DataFrame, by: list[str]) -> DataFrame:
    totals = spans.groupBy(*by).agg(sql.count("*").alias("count"), sql.sum("counted_ns").alias("total_ns"))
    return totals.orderBy(sql.desc("total_ns"), *by)


def percentiles(spans: DataFrame, by: list[str]) -> DataFrame:
    """Each is the value of a span whose rank is within 0.001% of the true one."""
    def at(percent: int) -> Column:
        return sql.percentile_approx("duration_ns", percent / 100, 100_000).alias(f"p{percent}_ns")

    whole = spans.where("NOT partial AND NOT in_burst").groupBy(*by)
    figures = whole.agg(sql.count("*").alias("count"), at(50), at(90), at(99), sql.max("duration_ns").alias("max_ns"))
    return figures.orderBy(*by)


def folded(spans: DataFrame, by: list[str], weight: Column) -> DataFrame:
    frames = sql.transform(sql.reverse("stack"), lambda name: sql.translate(name, ";", ":"))
    labels = [sql.col(field).cast("string") for field in by]
    return spans.groupBy(sql.concat_ws(";", *labels, frames).alias("line")).agg(weight.alias("weight")).orderBy("line")


def arguments_parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    converter = commands.add_parser("convert", help="export every *.krec under a folder, on the executors")
    converter.add_argument("captures", type=Path)
    converter.add_argument("tables", type=Path)
    converter.add_argument("--kanalyze", default="kanalyze", help="its path on the executors")
    for name, summary, by in (("top", "counts and totals", "name"), ("percentiles", "latencies", "name"),
                              ("folded", "stacks for a flame graph", "comm")):
        report = commands.add_parser(name, help=summary)
        report.add_argument("tables", type=Path)
        report.add_argument("-k", "--kind", default="cpu")
        report.add_argument("--by", default=by, help="columns, with commas")
        report.add_argument("--where", default="true", help="a condition in Spark SQL")
    return parser.parse_args()


def answer(spark: SparkSession, arguments: argparse.Namespace) -> int:
    tables = arguments.tables.resolve()
    if arguments.command == "convert":
        return convert(spark, arguments.captures.resolve(), tables, arguments.kanalyze)

    spans = spans_read(spark, tables, arguments.kind, arguments.where)
    by = arguments.by.split(",")
    if arguments.command == "folded":
        weight = sql.count("*") if arguments.kind == "cpu" else sql.sum("counted_ns")
        for row in folded(spans, by, weight).toLocalIterator():
            print(row.line, row.weight)
    else:
        for line in (top if arguments.command == "top" else percentiles)(spans, by).toJSON().toLocalIterator():
            print(line)
    return 0


def main() -> int:
    arguments = arguments_parse()
    spark = SparkSession.builder.appName("krec").getOrCreate()
    spark.sparkContext.setLogLevel("ERROR")
    try:
        return answer(spark, arguments)
    except Refusal as refusal:
        tell(spark, str(refusal))
        return 1


if __name__ == "__main__":
    sys.exit(main())
