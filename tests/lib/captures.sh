# shellcheck shell=bash
# Captures with known contents. tests/tools/mkcapture.c describes the scripts.

# 2025-03-01T12:00:00Z
CAPTURE_WALL_CLOCK_NS=1740830400000000000

# capture_script SOURCES: the usual start of a script, with two threads of one process (tasks 1 and
# 2: alpha and beta) and one of another (task 3: gamma).
capture_script() {
	local source
	cat <<-END
		0 cpu=NONE task=0 fact key=sources value=tasks,$1
		0 fact key=kernel value=6.12.0-test
		0 fact key=arch value=x86_64
		0 fact key=wall_clock_ns value=$CAPTURE_WALL_CLOCK_NS
		0 private_fact key=host value=${CAPTURE_HOST:-testhost}
	END
	for source in ${1//,/ }; do
		echo "0 coverage source=$source live=1"
	done
	cat <<-END
		0 cpu=0 task=3 task process=2 pid=200 tid=200 ppid=1 comm=gamma cgroup=/b
		0 task=2 task process=1 pid=100 tid=101 ppid=1 comm=beta cgroup=/a
		0 task=1 task process=1 pid=100 tid=100 ppid=1 comm=alpha cgroup=/a
	END
}

# capture FILE SOURCES [MKCAPTURE OPTIONS] < SCRIPT
capture() {
	{
		capture_script "$2"
		cat
	} | mkcapture "${@:3}" >"$1"
}
