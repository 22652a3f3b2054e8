# shellcheck shell=bash
# What the default sources cost a server and its clients, on loopback.

SERVER_RUN_S=2

# Of the whole machine, so that krec's own threads and the kernel's are in it.
busy_ms() {
	awk -v hertz="$(getconf CLK_TCK)" '$1 == "cpu" { print ($2 + $3 + $4 + $7 + $8) * 1000 / hertz }' /proc/stat
}

# request_cost LOAD: prints the CPU microseconds of a request. LOAD prints how many it made.
request_cost() {
	local before requests
	before=$(busy_ms)
	requests=$("$1")
	calculate "($(busy_ms) - $before) * 1000 / $requests"
}

# server_measure WORK LOAD SERVER: in short turns, since the machine's speed drifts by more than the cost.
# The first run of a recording is left out: krec learns the programs' code then.
server_measure() {
	local round recorder shell=$BASHPID
	rm -f product peer
	"$2" >/dev/null
	for ((round = 0; round < 3 * ROUNDS; round++)); do
		request_cost "$2" >>peer
		krec -q -o "$3$round.krec" -p "$shell" --children 2>/dev/null &
		recorder=$!
		until [[ -s $3$round.krec ]]; do sleep 0.1; done
		"$2" >/dev/null
		request_cost "$2" >>product
		kill -TERM $recorder
		wait $recorder
	done
	expect "the runs of $3" "$(count_of "${3}0.krec" oncpu "$3")" 10 1e9
	paste product peer | awk '{ print $1 / $2 }' >ratios
	result "CPU time of a request of $1 (not recorded)" us "$(calculate "$(median ratios) * $(median peer)")" "$(median peer)" 1.03
}

postgres_load() {
	pgbench -n -c 4 -T $SERVER_RUN_S | sed -n 's/^number of transactions actually processed: //p'
}

redis_load() {
	local requests=$((SERVER_RUN_S * 50000))
	timeout 60 redis-benchmark -p "$REDIS_PORT" -q -n $requests -r 100000 -t get,set >/dev/null
	echo $((2 * requests))
}

row_servers() {
	local nobody=(setpriv --reuid=65534 --regid=65534 --clear-groups)
	# shellcheck source=tests/lib/scenarios.sh
	source "$ROOT/tests/lib/scenarios.sh"
	PATH=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1):$PATH
	PGPORT=$(free_port)
	export PGPORT PGHOST=127.0.0.1 PGUSER=shop PGDATABASE=postgres
	trap 'stop_server "$SERVER"' EXIT
	chmod a+x ..
	chown 65534 .

	"${nobody[@]}" initdb --no-sync --auth=trust -U shop data >/dev/null
	"${nobody[@]}" postgres -D data -h 127.0.0.1 -k '' -c fsync=off 2>postgres.log &
	SERVER=$!
	timeout 30 bash -c 'until pg_isready -q; do sleep 0.1; done'
	pgbench -i -q -s 4 2>/dev/null
	server_measure pgbench postgres_load postgres
	stop_server "$SERVER"

	REDIS_PORT=$(free_port)
	redis-server --bind 127.0.0.1 --port "$REDIS_PORT" --save '' >redis.log &
	SERVER=$!
	timeout 30 bash -c "until redis-cli -p $REDIS_PORT ping >/dev/null 2>&1; do sleep 0.1; done"
	server_measure redis-benchmark redis_load redis-server
}
