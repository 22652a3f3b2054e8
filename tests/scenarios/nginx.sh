# Planted causes in nginx, under wrk.

source "$ROOT/tests/lib/scenarios.sh"

# Sets SERVER and URL. The arguments are further lines of the `server` block.
nginx_start() {
	local port
	port=$(free_port)
	URL=http://127.0.0.1:$port
	mkdir -p site
	echo hello >site/index.html
	cat >nginx.conf <<-EOF
		user root;
		daemon ${DAEMON:-off};
		pid nginx.pid;
		events {}
		http {
			$(printf '%s_temp_path temporary;\n' client_body proxy fastcgi uwsgi scgi)
			access_log off;
			server { listen 127.0.0.1:$port; root site; $* }
		}
	EOF
	[[ ${DAEMON:-off} == off ]] || return 0
	background nginx -p "$PWD" -c nginx.conf -e error.log
	SERVER=$!
	wait_until curl -s -o /dev/null "$URL/missing"
}

# Sets UPSTREAM. The arguments are those of upstream.py after the port.
upstream_start() {
	UPSTREAM=127.0.0.1:$(free_port)
	background python3 "$ROOT/tests/lib/upstream.py" "${UPSTREAM#*:}" "$@"
	wait_until curl -s -o /dev/null "$UPSTREAM"
}

load_start() {
	background wrk -t 1 -c "$1" -d $((RECORDED_S + 4)) "$URL/"
	sleep 1
}

test_healthy_with_an_upstream() {
	upstream_start 0.002 1 0.002
	nginx_start "location / { proxy_pass http://$UPSTREAM; }"
	load_start 4
	investigate -p "$SERVER" --children -e +net
	assert_healthy
	run kanalyze top capture.krec -k offcpu --by title --idle --json
	assert_json '[.rows[].title[:21]] | unique' '["nginx: master process","nginx: worker process"]'
}

test_an_upstream_stalls_once_in_40() {
	upstream_start 0.002 40 0.2
	nginx_start "location / { proxy_pass http://$UPSTREAM; }"
	load_start 4
	investigate -p "$SERVER" --children -e +net
	assert_cause peer "$UPSTREAM"
}

test_the_reader_of_the_log_is_slow() {
	mkfifo access.log
	cat >log-shipper <<-'END'
		#!/usr/bin/python3
		import time
		log = open("access.log", "rb", 0)
		while log.read(8192): time.sleep(0.02)
	END
	chmod +x log-shipper
	background ./log-shipper
	nginx_start 'access_log access.log;'
	load_start 8
	investigate -p "$SERVER" --children
	assert_cause consumer log-shipper
}

pause() {
	./watchdog -STOP "$1"
	sleep 0.3
	kill -CONT "$1"
}

test_a_worker_is_stopped() {
	nginx_start
	cp /bin/kill watchdog
	load_start 8
	background repeatedly 2 2 pause "$(pgrep -P "$SERVER")"
	investigate -p "$SERVER" --children
	assert_cause stop watchdog
}

test_a_large_file_is_compressed() {
	nginx_start 'gzip on; gzip_types *; gzip_comp_level 9;'
	seq 550000 | shuf >site/large.txt
	load_start 8
	background repeatedly 1.5 3 curl -s -o /dev/null --compressed "$URL/large.txt"
	investigate -p "$SERVER" --children
	assert_cause function deflate
}

test_a_daemon_outlives_the_command() {
	DAEMON=on nginx_start
	run krec -o capture.krec -c -- nginx -p "$PWD" -c nginx.conf -e error.log
	wait_until test -s nginx.pid
	defer kill "$(<nginx.pid)"
	assert_stderr "krec -p $(<nginx.pid) --children"
}

# wrk prints "50%  2.31ms".
wrk_ms() {
	sed -n "s/^ *$1% *\\([0-9.]*\\)ms/\\1/p" wrk.txt
}

test_responses_agree_with_wrk() {
	upstream_start 0.004 1 0.004
	nginx_start "location / { proxy_pass http://$UPSTREAM; }"
	krec -o capture.krec -e +net -p "$SERVER" --children -- wrk -t 1 -c 2 -d 5 --latency "$URL/" >wrk.txt
	assert_response server p50 "$(wrk_ms 50)"
	assert_response server p99 "$(wrk_ms 99)"
}
