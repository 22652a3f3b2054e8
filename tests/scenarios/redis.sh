# Planted causes in Redis, under redis-benchmark.

source "$ROOT/tests/lib/scenarios.sh"

redis() {
	redis-cli -p "$PORT" "$@" >/dev/null
}

# Sets SERVER and PORT. The server has $1 keys, and further arguments come before its command.
redis_start() {
	PORT=$(free_port)
	background "${@:2}" redis-server --bind 127.0.0.1 --port "$PORT" --save '' --enable-debug-command yes
	SERVER=$!
	wait_until redis ping 2>/dev/null
	redis debug populate "$1"
}

load_start() {
	background timeout $((RECORDED_S + 4)) redis-benchmark -p "$PORT" -q -l -r 100000 -t get,set "$@"
	sleep 1
}

test_healthy_at_full_load() {
	redis_start 100000
	load_start
	investigate -p "$SERVER"
	assert_healthy
}

test_keys_stalls_the_loop() {
	redis_start 2000000
	load_start
	background repeatedly 2 2 redis keys 'nothing*'
	investigate -p "$SERVER"
	assert_cause function keysCommand
}

fork_and_abandon() {
	redis bgsave
	pkill -USR1 -P "$SERVER" || true
}

test_a_fork_stalls_the_loop() {
	redis_start 1
	redis debug populate 3500000 big 1000
	load_start -c 4
	background repeatedly 0.3 16 fork_and_abandon
	investigate -p "$SERVER"
	assert_cause function 'fork|redisFork'
}

test_a_script_spins() {
	redis_start 1000
	load_start -c 4
	background repeatedly 1.5 3 redis eval 'local n = 0 for i = 1, 3e7 do n = n + i end' 0
	investigate -p "$SERVER" -e +net
	assert_cause function 'eval|lua'
}

test_a_command_sleeps() {
	redis_start 1000
	load_start
	background repeatedly 1.5 3 redis debug sleep 0.1
	investigate -p "$SERVER"
	assert_cause sleep debugCommand
}

test_a_hog_shares_the_cpu() {
	redis_start 1000 taskset -c 0
	cp "$(command -v sha256sum)" nightly-backup
	load_start
	background taskset -c 0 timeout $((RECORDED_S + 2)) ./nightly-backup /dev/zero
	investigate -p "$SERVER"
	assert_cause rival nightly-backup
}

test_pipelined_requests_are_said_to_be() {
	redis_start 1000
	# With the usual 50 clients, one round of them takes 30 ms, and on a shared CPU is a true stall.
	load_start -P 400 -d 200 -c 4
	investigate -p "$SERVER" -e +net
	assert_healthy
	run kanalyze latency capture.krec -k response
	assert_stdout 'sent together for one'
}
