# shellcheck shell=bash
# That neither program grows with the length of a recording.

MOST_EVENTS=${MOST_EVENTS:-1000000000}
SOAK_SECONDS=${SOAK_SECONDS:-1200}

# measured SERIES COMMAND...: as `timed`, and adds the peak MiB to SERIES.mib.
measured() {
	timed "$1" /usr/bin/time -f %M -o "$1.kib" "${@:2}"
	calculate "$(<"$1.kib") / 1024" >>"$1.mib"
}

largest() {
	sort -g "$@" | tail -n 1
}

# busy_analyze SERIES EVENTS PROGRAMS TIMES: one pass that makes every kind of span.
busy_analyze() {
	local round calls=$(($2 / 12))
	mkbusy $calls "$3" >"$1.krec"
	for ((round = 0; round < $4; round++)); do
		measured "$1" kanalyze top "$1.krec" -k cpu,oncpu,offcpu,runq,io,call,syscall,exec --by kind --json
	done
	expect 'the count of syscalls' "$(jq '.rows[] | select(.kind == "syscall").count' "$1.out")" $calls $calls
	expect 'the count of programs' "$(jq '.rows[] | select(.kind == "exec").count' "$1.out")" "$3" "$3"
}

row_scale() {
	local small=10000000
	busy_analyze small $small $((100000 * small / MOST_EVENTS)) "$ROUNDS"
	busy_analyze large "$MOST_EVENTS" 100000 1
	result "an event among $((MOST_EVENTS / 1000000)) M, all kinds (among 10 M)" ns \
		"$(calculate "$(median large) * 1e6 / $MOST_EVENTS")" "$(calculate "$(median small) * 1e6 / $small")" 1.25
	result 'peak memory of that, with 100,000 tasks (the limit)' MiB "$(largest large.mib)" 256 1
}

row_tasks() {
	local words
	mkbusy 400000 100000 >tasks.krec
	expect 'the count of programs' "$(count_of tasks.krec exec job1)" 100 100
	while read -ra words; do
		measured each kanalyze "${words[@]}" tasks.krec
	done <<-'END'
		top -k offcpu --by pid
		latency -k io --by comm
		list -k exec --sort time
		stacktimes -f vfs_read
		ioalign --by pid
		flame -k offcpu
		explain -k syscall
		report -o report.html
		export --to perfetto -o trace.pftrace
	END
	result 'peak memory of nine reports on 100,000 tasks (the limit)' MiB "$(largest each.mib)" 256 1
}

row_groups() {
	mkbusy 320000 80000 >before.krec
	cp before.krec after.krec
	measured tids kanalyze diff before.krec after.krec -k cpu,offcpu,runq,syscall --by tid
	result 'peak memory of diff --by tid, 80,000 tasks, 4 kinds (the limit)' MiB "$(<tids.mib)" 256 1
	awk 'BEGIN {
		print "0 task=1 task process=1 pid=1 tid=1 comm=find"
		while (i++ < 1e6) print "+1us file_begin op=READ path=/usr/share/data/" i % 1000 "/file" i "\n+1us file_end"
	}' | mkcapture >paths.krec
	measured paths kanalyze top paths.krec -k file --by path
	expect 'the count of other paths' "$(tr -d , <paths.out | grep -o '^([0-9]*' | tr -d '(')" 999980 999980
	result 'peak memory of top --by path, a million paths (the limit)' MiB "$(<paths.mib)" 256 1
}

# Programs come and go, some of them from files that exist only for a moment. Every five seconds it
# notes what its parent, the recorder, has in memory. The rings are not among that: they are shared.
soak_job() {
	local noted=0 made=0
	while ((SECONDS < $1)); do
		cp "$(command -v churn)" "job$((++made))"
		"./job$made" 2
		rm "job$made"
		sleep 0.02
		((SECONDS < noted + 5)) && continue
		noted=$SECONDS
		awk '/^(RssAnon|VmSwap)/ { sum += $2 } END { print sum / 1024 }' "/proc/$PPID/status" >>held
	done
	echo $made
}

row_soak() {
	local jobs fifth
	export -f soak_job
	jobs=$(krec -q -o soak.krec -c -- bash -c "soak_job $SOAK_SECONDS" 2>/dev/null)
	expect 'the count of jobs' "$(count_of soak.krec exec cp)" "$jobs" "$jobs"
	fifth=$(($(wc -l <held) / 5))
	sed -n "$((fifth + 1)),$((2 * fifth))p" held >early
	tail -n $fifth held >late
	result "krec's peak memory in $SOAK_SECONDS s, $((4 * jobs)) programs (the limit)" MiB "$(largest held)" 128 1
	result 'its memory in the last fifth of that (in the second)' MiB "$(median late)" "$(median early)" 1.1
}
