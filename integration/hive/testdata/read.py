"""Runs a file of statements in a local Spark with Hive's metastore, and prints the first column of each row."""

import os
import sys

os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
from pyspark.sql import SparkSession

work, statements = sys.argv[1:]
os.chdir(work)  # for the metastore and its log
spark = (
    SparkSession.builder.master("local[1]")
    .config("spark.ui.enabled", "false")
    .config("spark.driver.host", "127.0.0.1")
    .config("spark.driver.bindAddress", "127.0.0.1")
    .config("spark.driver.memory", "768m")
    .config("spark.driver.extraJavaOptions", "-XX:TieredStopAtLevel=1")
    .config("spark.local.dir", work)
    .config("spark.hadoop.hive.exec.scratchdir", os.path.join(work, "scratch"))
    .config("spark.sql.session.timeZone", "UTC")
    .enableHiveSupport()
    .getOrCreate()
)
with open(statements, encoding="utf-8") as f:
    for statement in filter(str.strip, f.read().split(";\n")):
        for row in spark.sql(statement).collect():
            print(row[0])
spark.stop()
