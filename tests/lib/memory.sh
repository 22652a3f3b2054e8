# shellcheck shell=bash
# Counts of memory stalls, by a capture and by the kernel.

count_of() { # CAPTURE KIND FILTER
	kanalyze top "$1" -k "$2" --filter "$3" --by kind --json | jq '.rows[0].count // 0'
}

value_in() { # FILE NAME: the sum of the counters whose names match
	awk -v name="^$2\$" '$1 ~ name { sum += $2 } END { print sum + 0 }' "$1"
}
