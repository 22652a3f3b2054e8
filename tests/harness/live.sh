# The runner's handling of tests/live: recording steps share a boot, and checks follow outside it.

# How long a guest may take to reach its first step.
BOOT_LIMIT_S=180

# Which of the series $2... a file wants, given its setting $1.
kernels_wanted() {
	local setting=$1 series
	shift
	case $setting in
	all) printf '%s\n' "$@" ;;
	every) "$HARNESS/guest" --list ;;
	oldest) echo "$1" ;;
	newest) if $EVERY_KERNEL || [[ -n $ONLY_KERNEL ]]; then printf '%s\n' "$@"; else echo "${!#}"; fi ;;
	=*) echo "${setting#=}" ;;
	[0-9]*+)
		for series in "$@"; do
			! printf '%s\n' "${setting%+}" "$series" | sort -CV || echo "$series"
		done
		;;
	esac
}

# Boots once for the steps in $1/plan, and stops the guest if one outlasts its limit.
guest_watch() {
	local out=$1 series=$2 options pid current='' seen deadline=$((SECONDS + BOOT_LIMIT_S))
	eval "options=($3)"
	: >"$out/current"
	(cd / && exec "$HARNESS/guest" -k "$series" -t 0 -o "$out" "${options[@]}" -- \
		"KERNEL=$series ${CASE_RUNNER@Q} steps") &>"$out/boot.log" &
	pid=$!
	while kill -0 "$pid" 2>/dev/null; do
		seen=$(<"$out/current")
		if [[ -n $seen && $seen != "$current" ]]; then
			current=$seen
			deadline=$((SECONDS + $(grep "^$current " "$out/plan" | cut -d' ' -f3)))
		fi
		if ((SECONDS > deadline)); then
			echo "FAILED: ${current:-the boot} ran out of time" >"$out/verdict"
			kill "$pid"
			break
		fi
		sleep 0.2
	done
	wait "$pid" || true
}

# Runs every step of $1/steps. A step that takes the guest down fails, and the rest get a new one;
# a guest that never reaches a step fails them all.
steps_record() {
	local out=$1 name step limit_s
	cp "$out/steps" "$out/plan"
	while [[ -s $out/plan ]]; do
		: >"$out/verdict"
		guest_watch "$@"
		while read -r name step limit_s; do
			if [[ -s $out/$name/$step/status ]]; then
				continue
			elif [[ ! -s $out/current || $(<"$out/current") == "$name $step" ]]; then
				cat "$out/verdict" "$out/boot.log" >>"$out/$name/$step/log"
				echo 124 >"$out/$name/$step/status"
			else
				echo "$name $step $limit_s"
			fi
		done <"$out/plan" >"$out/plan.next"
		mv "$out/plan.next" "$out/plan"
	done
}

# Records for the files $3... on series $1 with guest options $2, into $RECORDINGS.
live_record() {
	local series=$1 options=$2 out name step limit_s started_s=$SECONDS
	out=$(mktemp -d "$STAGE/run/guest.XXXXXX")
	for name in "${@:3}"; do
		mkdir -p "$out/$name/files"
		while read -r step limit_s; do
			# shellcheck disable=SC2053 # The pattern is a glob.
			[[ ${step#record_} == ${STEP_PATTERN#record_} ]] || continue
			mkdir "$out/$name/$step"
			echo "$name $step $limit_s"
		done < <(described "live/$name" record)
	done >"$out/steps"
	steps_record "$out" "$series" "$options"
	while read -r name step _; do
		[[ $(<"$out/$name/$step/status") == 0 ]] ||
			report 1 "live/$name $step [$series]" "$out/$name/$step/log"
	done <"$out/steps"
	for name in "${@:3}"; do
		[[ $STEP_PATTERN != '*' ]] || rm -rf "${RECORDINGS:?}/$series/$name"
		mkdir -p "$RECORDINGS/$series/$name"
		cp -r "$out/$name/files/." "$RECORDINGS/$series/$name"
	done
	rm -rf "$out"
	echo "     recorded ${*:3} on $series in $((SECONDS - started_s)) s"
}

live_job() {
	local series=$1 name files
	if ! $REUSE; then
		"$HARNESS/guest" -k "$series" --prepare
		live_record "$@"
	fi
	for name in "${@:3}"; do
		files=$STAGE/run/recordings-$series-$name
		cp -r "$RECORDINGS/$series/$name" "$files"
		chmod -R a+rX "$files"
		file_job "live/$name" "$series" "$files"
		rm -rf "$files"
	done
}

# Starts a job for each kernel and kind of guest that the files $@ ask for. Those with the most
# files come first, so that none of them is left to run alone.
live_start() {
	local offered name series wanted key names list=--list-own
	local -A boots=()
	if $EVERY_KERNEL || [[ -n $ONLY_KERNEL ]]; then list=--list; fi
	mapfile -t offered <<<"$("$HARNESS/guest" "$list")"
	for name in "$@"; do
		wanted=$(kernels_wanted "$(described "live/$name" kernels)" "${offered[@]}")
		[[ -n $wanted ]] ||
			report_problem "live/$name" "it wants none of the kernels on offer: ${offered[*]}"
		for series in $wanted; do
			[[ ${ONLY_KERNEL:-$series} != "$series" ]] ||
				boots["$series $(described "live/$name" guest)"]+=" $name"
		done
	done
	while IFS= read -r key; do
		[[ -n $key ]] || continue
		read -ra names <<<"${boots[$key]}"
		job_start live_job "${key%% *}" "${key#* }" "${names[@]}"
	done < <(for key in "${!boots[@]}"; do
		echo "$(wc -w <<<"${boots[$key]}") $key"
	done | sort -k 1,1nr -k 2V | cut -d ' ' -f 2-)
}
