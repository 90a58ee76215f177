#!/usr/bin/env bash
# Checks --spark against a real cluster of two executors. With the argument "full" it runs every
# query, which takes about half an hour, and otherwise a sample.
set -euo pipefail
cd "$(dirname "$0")/../.."
scratch=$(mktemp -d)
port=$((20000 + RANDOM % 5000))
# viewfs://far/data stands for a file system that only the cluster can reach.
.ci/start-spark "$port" "$scratch" 'local-cluster[2,1,1024]' \
	--conf "spark.hadoop.fs.viewfs.mounttable.far.link./data=file://${TMPDIR:-/tmp}" >"$scratch/log" 2>&1 &
export RDDSQL_SPARK=sc://127.0.0.1:$port RDDSQL_SPARK_PID=$!
trap 'kill "$RDDSQL_SPARK_PID" || true; wait; rm -rf "$scratch"' EXIT

go build -o "$scratch/rddsql" ./cmd/rddsql
until "$scratch/rddsql" query --spark "$RDDSQL_SPARK" 'SELECT 1' >/dev/null 2>&1; do
	if ! kill -0 "$RDDSQL_SPARK_PID" || ((SECONDS > 600)); then
		cat "$scratch/log"
		exit 1
	fi
	sleep 0.5
done

compare() { CGO_ENABLED=1 go -C bench run . cluster -spark "$RDDSQL_SPARK" -binary "$scratch/rddsql" -data "$scratch" "$@"; }
if [ "${1:-}" = full ]; then
	compare -suites tpch-files,workload -scale 0.1
	compare -suites tpcds-files -scale 0.01
	go test -count=1 -p 1 -timeout 2h -run OnSpark . ./internal/sqltest ./internal/spark
else
	compare -suites tpch-files -scale 0.01 -queries 'q04|q13|q17'
	go test -count=1 -run 'ScriptsOnSpark|FunctionsOnSpark' -skip ScriptsOnSpark/volume ./internal/sqltest -spark-every 70
	go test -count=1 -short -run OnSpark ./internal/spark
fi
