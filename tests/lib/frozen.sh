# shellcheck shell=bash
# What a frozen capture must say for ever. Only fixed keys are kept, so that reports may gain others.

frozen_report() { # JQ-FILTER ARGUMENTS...
	echo "== ${*:2}"
	kanalyze "${@:2}" --json 2>/dev/null | jq -c "$1"
}

frozen_reports() { # CAPTURE, in the current folder
	local kind
	frozen_report '{kernel, arch, duration_ns, events, lost: .loss.events}' info "$1"
	for kind in cpu oncpu offcpu runq io call exec syscall file irq softirq work lock tcp swapin; do
		frozen_report '.rows | sort_by(.name)[] | [.name, .count, .total_ns, .max_ns]' \
			top "$1" -k "$kind" --by name --idle
	done
	frozen_report '.groups[] | [.count, .p50_ns, .p99_ns, .max_ns]' latency "$1" -f do_msgrcv
	frozen_report '.rows[] | [.device, .boundary, .requests, .misaligned]' ioalign "$1"
	frozen_report '.trees[] | recurse(.children[]) | [.name, .calls, .total_ns, .self_ns]' \
		stacktimes "$1" -f do_msgrcv
	frozen_report '.rows | sort_by(.comm)[] | [.comm, .page_faults]' counters "$1"
	frozen_report '[.comm, .stack]' list "$1" -k swapin -n 1
	if [[ $1 == *-services.krec ]]; then
		frozen_report '[.role, .name, .peer, .bytes, .duration_ns, .title]' list "$1" -k response
		frozen_report '.rows | sort_by(.rival, .quota)[] | [.rival, .quota, .quota_cgroup, .count]' \
			top "$1" -k runq --by rival,quota,quota_cgroup
		frozen_report '.cgroups[] | [.cgroup, .quota_ns, .period_ns]' info "$1"
	fi
	if [[ $1 == *-stalls.krec ]]; then
		for kind in fault reclaim connection drop overflow; do
			frozen_report '.rows | sort_by(.name)[] | [.name, .count, .total_ns]' top "$1" -k $kind --by name
		done
		frozen_report '[.api, .op, .path, .source_path, .bytes]' list "$1" -k file --filter 'api != plain'
		frozen_report '[.role, .sent, .received, .rtt_ns]' list "$1" -k connection
	fi
	[[ $1 == *-events.krec ]] || return 0
	frozen_report '[.kind, .duration_ns, .args]' list "$1" -k '*:*,sync,major-faults'
	frozen_report '.args' list "$1" -f do_msgrcv -n 1
	frozen_report '.args' list "$1" -k syscall --filter 'name in (connect, fsync)'
}

frozen_truth() { # JQ-CONDITION ARGUMENTS...
	kanalyze "${@:2}" --json 2>/dev/null | jq -es "$1" >/dev/null ||
		{ echo "kanalyze ${*:2}: not so: $1" >&2 && return 1; }
}

# What tests/frozen/record is known to do, whatever the machine.
frozen_truths() { # CAPTURE
	frozen_truth 'length == 20' list "$1" -f do_msgrcv &&
		frozen_truth 'length == 20' list "$1" -k syscall --filter 'name == "msgsnd"' &&
		frozen_truth '.[0].rows[] | select(.device == "vda") | .misaligned == 6' ioalign "$1" &&
		frozen_truth 'map(.bytes) == [100, 200, 30, 7]' list "$1" -k file \
			--filter 'op == "write" && path == "/scratch/data"' &&
		frozen_truth 'any(.stack | index("main"))' list "$1" -k swapin &&
		frozen_truth 'any(.[0].rows[]; .comm == "swapper" and .page_faults >= 20)' counters "$1" &&
		frozen_truth 'length == 2' list "$1" -k tcp --filter 'errno == ECONNREFUSED'
}
