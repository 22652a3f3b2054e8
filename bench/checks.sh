# shellcheck shell=bash
# That a fast run was also right: no loss, and the peer's counts and stacks.

# expect WHAT ACTUAL LOW HIGH
expect() {
	awk -v n="$2" "BEGIN { exit !(n != \"\" && n >= $3 && n <= $4) }" || die "$1 is '$2', not from $3 to $4"
}

# expect_same WHAT OURS THEIRS
expect_same() {
	[[ -n $2 && $2 == "$3" ]] || die "$1 is not the peer's:"$'\n'"$2"$'\n'"against"$'\n'"$3"
}

# count_of CAPTURE KIND NAME: also checks that nothing was lost.
count_of() {
	kanalyze top "$1" -k "$2" --json |
		jq -e --arg name "$3" 'select(.loss.events == .loss.unmatched and .loss.complete) | .rows[] | select(.name == $name).count' ||
		die "$1 lost events, or has no $3"
}

perf_samples() {
	perf report -i "$1" --stats | awk '$1 == "SAMPLE" { print $3; exit }'
}

# Folds the kernel's frames in `perf script` output.
perf_fold() {
	awk '/^\t/ { if ($1 ~ /^ffff/) { sub(/\+0x.*/, "", $2); stack = stack == "" ? $2 : $2 ";" stack }; next }
		/^$/ && stack != "" { count[stack]++; stack = "" }
		END { for (stack in count) print stack, count[stack] }'
}

# share_of REGEX: the percentage of the folded stacks on stdin that match.
share_of() {
	awk -v pattern="$1" '{ all += $NF; part += ($0 ~ pattern) * $NF } END { print 100 * part / all }'
}

# heaviest REGEX: the heaviest of the folded stacks on stdin that match.
heaviest() {
	awk -v pattern="$1" '$0 ~ pattern && $NF > most { most = $NF; stack = $1 } END { print stack }'
}

# expect_same_calls CAPTURE TRACE LOOPS: both have the same paths of calls in the message-queue loop.
# function_graph loses the depth at a lost event, and also shows interrupts, so rare paths do not count.
expect_same_calls() {
	local ours theirs
	ours=$(kanalyze stacktimes "$1" -f do_msgrcv -f do_msgsnd --json |
		jq -r --argjson least $(($3 / 2)) 'def lines(above): select(.calls >= $least) | (above + .name) as $path |
			$path, (.children[] | lines($path + ";")); .trees[] | lines("")' | sort)
	theirs=$({ trace-cmd report -i "$2" || true; } | awk -F '|' '/funcgraph_entry/ {
			depth = match($2, /[^ ]/); name = substr($2, depth); sub(/\(.*/, "", name)
			count[path[depth] = name ~ /^do_msg(rcv|snd)$/ ? name : path[depth - 2] ";" name]++
		}
		NR == 100000 { exit }
		END { for (each in count) if (count[each] > count["do_msgrcv"] / 2) print each }' | sort)
	expect_same 'the tree of calls' "$ours" "$theirs"
}
