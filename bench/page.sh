# shellcheck shell=bash
# The HTML page of a busy machine: its size, and how soon it answers a selection.

# Two minutes of 32 CPUs, with 400 processes that run, wait and use four disks.
busy_machine_script() {
	awk 'function stack(process, depth, text, level) {
			for (text = "/bin/app" process % 40 "!main"; level++ < depth;)
				text = text ";/bin/app" process % 40 "!function_number_" int(level * 50 + 12 * rand() ^ 6)
			return text
		}
		BEGIN {
			print "0 fact key=sources value=tasks,cpu,sched,block,syscalls"
			for (i = 1; i <= 4; i++) print "0 device device=" i, "disk=" i, "name=sd" i, "physical_bytes=4096"
			for (i = 1; i <= 400; i++) print "0 task=" i, "task process=" i, "pid=" i, "tid=" i, "comm=app" i % 90
			for (i = 1; i <= 384000; i++) {
				task = 1 + int(400 * rand() ^ 2)
				printf "%.0f cpu=%d task=%d wakeup\n", i * 312500, i % 32, task
				print "+" int(2 ^ (15 * rand())), "switch_in\n+1 sample period_ns=10ms stack=" stack(task, 8 + task % 20)
				print "+1 syscall_enter call=" 2 * int(60 * rand() ^ 3) "\n+" int(2 ^ (15 * rand())), "syscall_exit"
				print "+1 io_issue op=WRITE bytes=" 4096 * int(1 + 9 * rand()), "request=" i, "device=" i % 4 + 1
				print "+" int(2 ^ (17 * rand())), "io_done request=" i
				print "+1 switch_out state=DISK stack=" stack(task, 6 + task % 9) ";io_schedule"
			}
		}'
}

# Prints the milliseconds from a change of the fragment until the next frame has been laid out and painted.
selection_time() {
	webdriver POST /execute/async "$(jq -n --arg fragment "$1" '{args: [$fragment], script: "
		const [fragment, done] = arguments, start = performance.now();
		addEventListener(`hashchange`, () => requestAnimationFrame(() =>
			setTimeout(() => done(performance.now() - start))), { once: true });
		location.hash = fragment;"}')"
}

row_page() {
	local round
	# shellcheck source=tests/harness/assert.sh
	source "$ROOT/tests/harness/assert.sh"
	# shellcheck source=tests/lib/browser.sh
	source "$ROOT/tests/lib/browser.sh"
	# shellcheck disable=SC2317 # for browser_start
	defer() { trap 'webdriver DELETE "" >/dev/null; kill %%' EXIT; }
	busy_machine_script | mkcapture >busy.krec
	timed report kanalyze report busy.krec -o page.html
	result 'the page of two minutes of 32 busy CPUs (the limit)' MB "$(calculate "$(stat -c %s page.html) / 1e6")" 5 1
	browser_start
	browser_open page.html
	until browser_shows "document.body.matches('.scripted')"; do sleep 0.1; done
	for ((round = 0; round < 3 * ROUNDS; round++)); do
		selection_time "from=$round&to=$((round + 60))" >>ranges
		selection_time "from=$round&to=$((round + 60))&process=pid:1" >>processes
	done
	result '  selecting a minute of it (the limit)' ms "$(median ranges)" 100 1
	result '  selecting a process in that (the limit)' ms "$(median processes)" 100 1
}
