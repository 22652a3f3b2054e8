# Planted causes in PostgreSQL, under pgbench.

source "$ROOT/tests/lib/scenarios.sh"

PATH=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1):$PATH
export PGHOST=127.0.0.1 PGUSER=shop PGDATABASE=postgres

# Sets SERVER. It does not sync, so that the test machine's disk is no cause.
postgres_start() {
	PGPORT=$(free_port)
	export PGPORT
	as_user initdb --no-sync --auth=trust -U shop data >/dev/null
	background setpriv --reuid=65534 --regid=65534 --clear-groups \
		postgres -D data -h 127.0.0.1 -k '' -c fsync=off
	SERVER=$!
	wait_until pg_isready -q
	pgbench -i -q -s 4 2>/dev/null
}

load_start() {
	background pgbench -n -c 4 -T $((RECORDED_S + 4)) "$@"
	sleep 1
}

# Runs the commands in one session, after writing the id of its backend to holder.txt.
session() {
	psql -qAt -o holder.txt -c 'select pg_backend_pid()' -c '\o /dev/null' "$@"
}

test_healthy() {
	postgres_start
	load_start -R 500
	investigate -p "$SERVER" --children
	assert_healthy
	run kanalyze top capture.krec -k oncpu --by title --json
	assert_json '[.rows[].title | select(test("^postgres: shop postgres 127.0.0.1"))] | length >= 4'
	assert_json 'any(.rows[]; .title == "postgres: walwriter")'
	run kanalyze top capture.krec -k offcpu --by site --json
	assert_json 'all(.rows[]; .site != "WalWriterMain" and .site != "BackgroundWriterMain")'
}

test_a_session_sleeps_with_row_locks() {
	postgres_start
	load_start -R 500
	background repeatedly 2 1 session -c begin -c 'update pgbench_branches set bbalance = 0' \
		-c 'select pg_sleep(0.5)' -c commit
	investigate -p "$SERVER" --children
	assert_cause lock ProcSleep pg_sleep "\\($(<holder.txt)\\)"
	run kanalyze top capture.krec -k offcpu --by site,reason --json
	assert_json '.rows[0] | "\(.site) \(.reason)"' 'ProcSleep lock'
}

test_a_session_is_idle_with_a_table_lock() {
	postgres_start
	load_start -S -R 1000
	background repeatedly 2 1 session -c begin -c 'lock table pgbench_accounts' -c '\! sleep 1' -c commit
	investigate -p "$SERVER" --children
	assert_cause lock ProcSleep 'waiting for input' "\\($(<holder.txt)\\)"
}

test_a_rare_query_computes() {
	postgres_start
	echo 'select factorial(20000) > 0' >rare.sql
	load_start -R 500 -b select-only@300 -f rare.sql@1
	investigate -p "$SERVER" --children
	assert_cause function numeric_fac
}

test_a_rare_query_sleeps() {
	postgres_start
	echo 'select pg_sleep(0.2)' >rare.sql
	load_start -R 500 -b select-only@300 -f rare.sql@1
	investigate -p "$SERVER" --children
	assert_cause sleep pg_sleep
}

slow_export() {
	psql -c 'copy pgbench_accounts to stdout' | python3 -c '
import sys, time
for _ in range(30):
    sys.stdin.buffer.read(1 << 20)
    time.sleep(0.1)'
}

test_a_client_reads_slowly() {
	postgres_start
	load_start -S -R 500
	background repeatedly 1.5 1 slow_export
	investigate -p "$SERVER" --children
	assert_cause consumer secure_write
}

test_children_escape_a_plain_p() {
	postgres_start
	run krec -o capture.krec -d 200ms -p "$SERVER"
	assert_stderr 'add --children'
}

test_responses_agree_with_pgbench() {
	postgres_start
	# The times are whole milliseconds. With 4.4 the median is in the middle of those of 6 ms, where
	# one response more or less cannot move it by a whole step.
	printf '%s\n' '\set ms random_exponential(2, 30, 4.4)' 'select pg_sleep(:ms / 1000.0)' >timed.sql
	run krec -o capture.krec -e +net -p "$SERVER" --children -c -- \
		pgbench -n -c 2 -T 5 -f timed.sql -l --log-prefix=times
	local role percentile
	for role in server client; do
		for percentile in 50 99; do
			assert_response $role p$percentile "$(cut -d ' ' -f 3 times.* |
				jq -s "sort | .[length * $percentile / 100 | floor] / 1000")"
		done
	done
}
