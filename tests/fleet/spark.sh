# shellcheck shell=bash
# The Spark job, on a master and two workers of its own, against kanalyze's totals.

time_limit 900
export PATH=/var/tmp/krec-conda/spark/bin:$PATH JAVA_HOME=/var/tmp/krec-conda/spark/lib/jvm
export SPARK_LOCAL_IP=127.0.0.1 SPARK_LOCAL_HOSTNAME=127.0.0.1 SPARK_DAEMON_MEMORY=512m

# has_logged FILE TEXT, of the daemon that was started last.
has_logged() {
	kill -0 $! || fail "it has ended: $(<"$1")"
	grep -qs "$2" "$1"
}

cluster_start() {
	local worker
	echo spark.master.rest.enabled false >master.conf
	spark-class org.apache.spark.deploy.master.Master --host 127.0.0.1 --port 0 --webui-port 0 \
		--properties-file master.conf >master.log 2>&1 &
	wait_until has_logged master.log 'Starting Spark master at'
	MASTER=$(grep -om1 'spark://[0-9.:]*' master.log)
	for worker in 1 2; do
		spark-class org.apache.spark.deploy.worker.Worker --host 127.0.0.1 --webui-port 0 --cores 1 --memory 1g \
			--work-dir "$PWD/worker$worker" "$MASTER" >"worker$worker.log" 2>&1 &
		wait_until has_logged "worker$worker.log" 'Successfully registered'
	done
}

fleet() {
	spark-submit --master "$MASTER" --conf spark.ui.enabled=false --conf spark.sql.shuffle.partitions=4 \
		--conf spark.scheduler.minRegisteredResourcesRatio=1 --total-executor-cores 2 "$ROOT/fleet/krec_fleet.py" "$@"
}

test_two_hundred_captures_of_which_one_is_damaged() {
	local number
	export HOME=$PWD SPARK_LOCAL_DIRS=$PWD
	mkdir captures
	for number in {1..199}; do
		mkbusy $((200 + number)) $((1 + number % 20)) >"captures/$number.krec"
	done
	mkbusy 100000 10 >captures/200.krec
	printf damage | dd of=captures/200.krec bs=1 seek=200000 conv=notrunc status=none
	cluster_start

	assert_exit 3 fleet convert captures tables --kanalyze "$(command -v kanalyze)"
	assert_stderr '200.krec is damaged'
	assert_stderr 'Converted 199 of 200 captures whole'
	assert grep -qr 'Finished task' worker1
	assert grep -qr 'Finished task' worker2

	assert_exit 3 kanalyze top captures/*.krec -k offcpu --by comm --json
	json '.rows[] | [.comm, .count, .total_ns]' | sort >expected
	run fleet top tables -k offcpu --by comm
	assert_stderr 'Warning: 1 of the captures'
	jq -c '[.comm, .count, .total_ns]' "$STDOUT" | sort >got
	assert_same got expected

	assert_exit 3 kanalyze folded captures/*.krec
	sort "$STDOUT" >expected
	run fleet folded tables
	sort "$STDOUT" >got
	assert_same got expected

	assert_exit 3 kanalyze latency captures/*.krec -k io --json
	cp "$STDOUT" expected
	run fleet percentiles tables -k io
	assert_json '[.count, .max_ns]' "$(jq -c '.groups[0] | [.count, .max_ns]' expected)"
	assert_near "$(json .p99_ns)" "$(jq '.groups[0].p99_ns' expected)" 2
}
