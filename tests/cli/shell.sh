# shellcheck shell=bash
# Help, man pages and completion, for whatever commands and options there are.
source "$ROOT/tests/lib/call_scripts.sh"

commands() {
	kanalyze --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\).*/\1/p'
}

# options PROGRAM [COMMAND]
options() {
	"$@" --help | sed -nE 's/^  (-., |    )(--[a-z-]+).*/\2/p' | sort
}

# bash_offers WORD...: what Tab offers for the last word.
bash_offers() {
	# shellcheck source=/dev/null
	source <("$1" --generate bash)
	COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
	"_$1"
	printf '%s\n' "${COMPREPLY[@]}" | sort
}

# zsh_completes LINE: the line after a Tab, in an interactive zsh.
zsh_completes() {
	mkdir -p functions
	kanalyze --generate zsh >functions/_kanalyze
	krec --generate zsh >functions/_krec
	cat >.zshrc <<-'END'
		fpath=(~/functions $fpath)
		autoload compinit && compinit -u
		finish() { print -r -- $BUFFER >~/line; exit }
		zle -N finish && bindkey '^T' finish
		PS1='ready>'
	END
	typed_in 'zsh -di' "$1"
}

# The same in bash, which splits words in its own way.
bash_completes() {
	cat >rc <<-'END'
		source <(kanalyze --generate bash)
		bind -x '"\C-t": echo "$READLINE_LINE" >~/line; exit'
		PS1='ready>'
	END
	typed_in 'bash --rcfile rc -i' "$1"
}

# typed_in SHELL LINE
typed_in() {
	rm -f line
	# shellcheck disable=SC2016 # for zsh to expand
	TERM=xterm zsh -fc 'zmodload zsh/zpty; zpty z $1; zpty -r z seen "*ready>*"
		zpty -wn z "$2"$'\''\t\C-t'\''; zpty -r z >screen || true' - "$1" "$2"
	cat line
}

test_every_command_has_help_with_examples() {
	local command
	assert_between "$(commands | wc -l)" 10 100
	for command in $(commands); do
		run kanalyze "$command" --help
		assert_stdout "^Usage: kanalyze $command "
		assert_stdout "^  (.* )?kanalyze $command"
		assert_eq "$(kanalyze help "$command")" "$(<"$STDOUT")"
		assert_eq "$(options kanalyze "$command" | uniq -d)" '' "options that $command has twice"
	done
	assert_eq "$(kanalyze --version | cut -d' ' -f2)" "$(krec --version | cut -d' ' -f2)"
	assert_exit 2 kanalyze --json top
	assert_stderr 'after the command'
	assert_exit 2 kanalyze --generate fish
	assert_stderr 'man, bash or zsh'
}

test_man_pages_are_valid_and_have_every_option() {
	local program command
	for program in krec kanalyze; do
		$program --generate man >page
		run groff -man -ww -Tutf8 -P-cbou page
		assert_eq "$(<"$STDERR")" ''
		sed -nE 's/^ {7}(-., )?(--[a-z-]+)( [A-Z|a-z,]+)?( .*)?$/\2/p' "$STDOUT" | sort -u >listed
		assert_eq "$(options $program | comm -23 - listed)" ''
	done
	assert_stdout 'spec/filter-grammar.md'
	for command in $(commands); do
		assert_stdout "^   kanalyze $command "
		assert_eq "$(options kanalyze "$command" | comm -23 - listed)" ''
	done
}

test_bash_completes_commands_options_and_values() {
	local command
	assert_eq "$(bash_offers kanalyze '')" "$(commands)"
	for command in $(commands); do
		assert_eq "$(bash_offers kanalyze "$command" --)" "$(options kanalyze "$command")"
	done
	assert_eq "$(bash_offers krec --)" "$(options krec)"
	assert_eq "$(bash_offers kanalyze top -k cpu,off)" cpu,offcpu
	assert_eq "$(bash_offers kanalyze top --by = cg)" cgroup
	assert_eq "$(bash_offers kanalyze export --to s)" sqlite
	assert_eq "$(bash_offers krec -e +blo)" +block
	assert_eq "$(bash_offers krec -c -- mkcap | uniq)" mkcapture
	assert_eq "$(bash_offers krec --backend m)" multi
	assert_eq "$(bash_offers krec --counters cycles,page-)" cycles,page-faults
	assert_eq "$(bash_offers krec -f vfs_writ | head -n 1)" vfs_write
	assert_eq "$(bash_offers kanalyze latency --sort p99)" $'p99\np999'
}

test_both_shells_complete_from_captures_and_files() {
	local shell
	cp "$ROOT/tests/frozen/linux-6.12-events.krec" a.krec
	cp "$ROOT/tests/frozen/linux-6.12.krec" b.krec
	touch slow.filter
	for shell in bash zsh; do
		assert_match "$(${shell}_completes 'kanalyze latency b.krec -f do_msgr')" ' do_msgrcv ?$'
		assert_match "$(${shell}_completes 'kanalyze top a.krec -k cpu,block:block_bio_q')" ' cpu,block:block_bio_queue ?$'
		assert_match "$(${shell}_completes 'kanalyze top a.krec --by args.rw')" ' args.rwbs ?$'
		assert_match "$(${shell}_completes 'kanalyze top a.krec --filter @slo')" ' .?@slow.filter ?$'
		assert_match "$(${shell}_completes 'kanalyze top a.krec --sort inc')" ' inclusive ?$'
	done
}

test_every_sort_column_that_is_offered_works() {
	local command column kinds
	cp "$ROOT/tests/frozen/linux-6.12.krec" a.krec
	for command in $(commands); do
		[[ $(options kanalyze "$command") == *--sort* ]] || continue
		assert test -n "$(bash_offers kanalyze "$command" --sort '')"
		# The columns of these two are the fields that a kind has, and the counters that were recorded.
		[[ $command != list && $command != counters ]] || continue
		for column in $(bash_offers kanalyze "$command" --sort ''); do
			for kinds in '' '-k io' '-f do_msgrcv' none; do
				[[ $kinds != none ]] || fail "$command cannot sort by $column"
				# shellcheck disable=SC2086 # an option and its value
				! kanalyze "$command" a.krec $kinds --sort "$column" &>/dev/null || break
			done
		done
	done
}

test_zsh_completes_commands_options_and_values() {
	touch boot.krec
	assert_eq "$(zsh_completes 'kanalyze stackt')" 'kanalyze stacktimes '
	assert_eq "$(zsh_completes 'kanalyze top bo')" 'kanalyze top boot.krec '
	assert_match "$(zsh_completes 'kanalyze top a --fil')" ' --filter=$'
	assert_match "$(zsh_completes 'kanalyze top a -k cpu,off')" ' cpu,offcpu.?$'
	assert_match "$(zsh_completes 'kanalyze export a --to=sq')" '=sqlite.?$'
	assert_match "$(zsh_completes 'krec --dur')" ' --duration=$'
	assert_eq "$(zsh_completes 'krec -c -- mkcap')" 'krec -c -- mkcapture '
}

test_times_and_sizes_are_taken_as_people_type_them() {
	local time size
	capture a.krec block <<-'END'
		0 device device=1 disk=1 name=sda logical_bytes=512 physical_bytes=512
		1s io_issue request=1 device=1 op=WRITE sector=1 bytes=4096
		+11ms io_done request=1
		2s io_issue request=2 device=1 op=WRITE sector=8 bytes=512
		+9ms io_done request=2
	END
	for time in 1.5s '1500 ms' 1500000us '1.5 s'; do
		run kanalyze list a.krec -k io --time "$time," --json
		assert_jsonl 'map(.sector)' '[8]'
	done
	for size in 4K 4k 4KiB '4 KiB' 4096; do
		run kanalyze list a.krec -k io --filter "bytes == $size && duration > 10 ms" --json
		assert_jsonl 'map(.sector)' '[1]'
		run kanalyze ioalign a.krec --boundary "$size" --json
		assert_json '.rows[0].misaligned' 2
	done
}

test_help_is_quiet_on_a_closed_pipe() {
	local words
	mkfifo pipe
	# shellcheck disable=SC2094 # The reader is there only to let the writer open it.
	exec 3<>pipe 4>pipe 3<&-
	for words in --help '--generate man'; do
		run bash -c "kanalyze $words >&4"
		assert_eq "$(<"$STDERR")" ''
		assert_eq "$(bash -c "krec $words" 2>&1 >&4)" ''
	done
}

# A thread, a function, a file and a disk whose names are long and look like formulas.
awkward_capture() {
	local name round
	name="=$(printf 'sum%.0s' {1..40})"
	{
		echo "0 task=1 task process=1 pid=100 tid=100 comm==1+1 cgroup=$name"
		echo "0 device device=1 disk=1 name=@disk logical_bytes=512 physical_bytes=4096"
		printf '%s\n' '0 fact key=counters value=task-clock' '1ms counts elapsed_ns=1ms value0=1000'
		for round in {1..30}; do
			printf '%s\n' '+1ms switch_in' '+1us > root 0' "+1us sample period_ns=1ms stack=root;$name" \
				"+1us io_issue request=$round device=1 op=WRITE sector=1 bytes=512" \
				"+${round}us io_done request=$round" '+1us < root 0' \
				"+1us switch_out state=SLEEPING stack=$name;schedule"
		done
	} | calls_capture a.krec calls,cpu,sched,block,counters
}

# Prints a line of arguments for each way to run a command that takes option $1 on a.krec.
invocations() {
	local command more count
	for command in $(commands); do
		[[ $(options kanalyze "$command") == *"$1"* ]] || continue
		count=0
		for more in '' '-k offcpu' '-f root' 'a.krec -k offcpu'; do
			# shellcheck disable=SC2086 # options and their values
			kanalyze "$command" a.krec $more &>/dev/null || continue
			echo "$command a.krec $more"
			((++count < 2)) || break
		done
		((count)) || fail "no known way to run $command"
	done
}

test_every_report_fits_a_terminal_and_obeys_no_color() {
	local words
	awkward_capture
	invocations --json >lines
	while read -r -u 3 words; do
		# Raw events are for grep, and are never cut.
		[[ $words != dump* ]] || continue
		run env -u COLUMNS NO_COLOR=1 TERM=xterm script -qec "stty cols 72; kanalyze $words 2>/dev/null" /dev/null
		refute_stdout $'\e'
		assert_between "$(tr -d '\r' <"$STDOUT" | wc -L)" 1 72 "the width of $words"
		run bash -c "NO_COLOR= TERM=xterm kanalyze $words"
		refute_stdout $'\e'
	done 3<lines
}

test_every_report_is_quiet_on_a_closed_pipe() {
	local words
	awkward_capture
	{
		invocations --json
		printf '%s a.krec\n' folded flame 'export --to '{perfetto,pprof,sqlite}
	} >lines
	mkfifo pipe
	# shellcheck disable=SC2094 # The reader is there only to let the writer open it.
	exec 3<>pipe 4>pipe 3<&-
	while read -r words; do
		run bash -c "kanalyze $words >&4"
		assert_eq "$(grep -v '^kanalyze: note: ' "$STDERR")" '' "what $words says"
	done <lines
}

test_no_csv_cell_is_a_formula() {
	local words
	awkward_capture
	invocations --csv >lines
	while read -r words; do
		run bash -c "kanalyze $words --csv"
		refute_stdout '(^|,)"?[=@+]'
		cat "$STDOUT" >>everything
	done <lines
	assert grep -q "'=1+1" everything
	assert grep -q "'@disk" everything
}
