# shellcheck shell=bash
# Kinds of span that only the capture knows.
source "$ROOT/tests/lib/captures.sh"
source "$ROOT/tests/lib/agreement.sh"

time_limit 300

# Ten jobs, each with an instant inside. Job N takes N ms, and the even ones fail.
gpu_capture() { # FILE [MKCAPTURE OPTIONS]
	local i
	{
		cat <<-'END'
			type gpu:job elapsed_ns:u name:t stack:k args.ring:t args.fence:s bytes:u errno:u queued_ns:u secret:t*
			type gpu:tick args.ring:u
			0 cpu=NONE task=0 kind name=gpu:job source=gpu summary="a job on the GPU" properties=2 columns=time,duration,args.ring,name
			0 kind_field kind=gpu:job name=args.ring type=5 summary="its ring"
			0 kind_field kind=gpu:job name=args.fence type=0
			0 kind_field kind=gpu:job name=bytes type=2
			0 kind_field kind=gpu:job name=errno type=4
			0 kind_field kind=gpu:job name=queued type=1
			0 kind_field kind=gpu:job name=secret type=5
			0 kind name=gpu:tick source=gpu properties=1
			0 kind_field kind=gpu:tick name=args.ring type=0
			0 coverage source=gpu live=1 one_in=2
			1ms cpu=0 task=1 switch_in
		END
		for ((i = 1; i <= 10; i++)); do
			echo "$((i * 20 - 1))500us gpu:tick args.ring=$i"
			echo "$((i * 20))ms gpu:job elapsed_ns=${i}ms name=draw$((i % 2)) stack=main;submit args.ring=gfx args.fence=-$i bytes=4096 errno=$((i % 2 ? 0 : 5)) queued_ns=7us secret=hush"
		done
		echo 210ms loss source=gpu count=3 total=3
		echo 250ms end
	} | capture "$1" sched --chunk-events 5 --segment-events 10 "${@:2}"
}

test_every_command_agrees_about_them() {
	gpu_capture a.krec
	assert_one_answer a.krec 98ms 195ms
	assert grep -q '^gpu:job thread_bound$' kinds
	assert grep -q '^gpu:tick instant$' kinds
}

test_their_fields_are_like_any_other() {
	gpu_capture a.krec
	run kanalyze top a.krec -k gpu:job --by args.ring,name --filter 'args.fence < -2 && errno == EIO' --json
	assert_json '.rows | map([.["args.ring"], .name, .count, .total_ns, .bytes, .errors])' '[["gfx","draw0",4,28000000,16384,4]]'
	assert_json '[.coverage.sources.gpu.one_in, .loss.events]' '[2,3]'
	assert_stderr '3 of gpu'
	refute_stderr 'does not know'
	run kanalyze latency <(cat a.krec) -k gpu:job --value queued --json
	assert_json '.groups[0] | [.count, .max_ns]' '[10,7000]'
	run kanalyze list a.krec -k gpu:job --sort args.fence:asc -n 1
	assert_eq "$(tr -s ' \n' ' ' <"$STDOUT")" ' TIME DURATION ARGS.RING NAME 0.190000 10.0 ms gfx draw0 '
	run kanalyze folded a.krec -k gpu:job
	assert_eq "$(<"$STDOUT")" 'alpha;main;submit 55000000'
	run kanalyze top a.krec -k gpu:tick --during 'kind == gpu:job && duration > 8ms' --json
	assert_json '.rows | map([.name, .count])' '[["gpu:tick",2]]'
	run kanalyze explain a.krec -k gpu:job -t 100 --json
	assert_json '.chain | [.spans, .running_ns]' '[10,55000000]'
	run kanalyze top a.krec -k 'gpu:*' --by kind --json
	assert_json '.rows | map(.count)' '[10,10]'
	run kanalyze info a.krec
	assert_stdout '^gpu +gpu:job,gpu:tick '
	run kanalyze fields a.krec -k gpu:job
	assert_stdout '^args.ring +text +gpu:job +its ring'
	run kanalyze dump a.krec -e gpu:tick -n 1
	assert_stdout 'gpu:tick args.ring=1$'
	run kanalyze report a.krec
	assert_stdout '<h3>gpu:job</h3>'
}

test_filters_are_checked_against_the_capture() {
	gpu_capture a.krec
	assert_exit 2 kanalyze top a.krec -k gpu:jbo
	assert_stderr 'did you mean gpu:job'
	assert_exit 2 kanalyze top a.krec -k gpu:job --filter 'args.fnece == 1'
	assert_stderr 'did you mean args.fence'
	assert_exit 2 kanalyze top a.krec -k gpu:job --filter 'queued > 5'
	assert_stderr 'needs a unit'
	assert_exit 2 kanalyze top a.krec -k gpu:tick --filter 'secret == x'
	assert_stderr 'it is a field of gpu:job'
	assert_exit 2 kanalyze top a.krec -k 'gpu:*' --by args.ring
	assert_stderr 'different types'
	assert_exit 2 kanalyze top "$ROOT/tests/frozen/linux-6.12.krec" -k gpu:job
}

test_cut_keeps_them_and_redacts_them() {
	gpu_capture a.krec
	kanalyze cut a.krec --pid 100 --redact --time 95ms, >b.krec
	run kanalyze list b.krec -k gpu:job --json
	assert_jsonl 'map([.["args.fence"], .secret])' '[[-5,null],[-6,null],[-7,null],[-8,null],[-9,null],[-10,null]]'
}

test_each_capture_brings_its_own() {
	gpu_capture b.krec --id 2
	echo 1s end | capture a.krec sched
	cat a.krec b.krec >both.krec
	for inputs in 'a.krec b.krec' both.krec; do
		# shellcheck disable=SC2086
		run kanalyze top $inputs -k gpu:job --by kind --json
		assert_json '.rows[0].count' 10
	done
	assert_exit 1 kanalyze diff a.krec b.krec -k gpu:job
	assert_stderr 'no gpu:job spans in a.krec'
}

test_a_thousand_kinds_with_ten_fields_each() {
	awk 'BEGIN {
		for (k = 0; k < 1000; k++) {
			printf "type t:e%d", k
			for (f = 0; f < 10; f++) printf " args.f%d_%d:u", k, f
			printf "\n0 kind name=t:e%d source=t properties=1\n", k
			for (f = 0; f < 10; f++) printf "0 kind_field kind=t:e%d name=args.f%d_%d type=0\n", k, k, f
		}
		for (k = 0; k < 1000; k++) printf "+1us t:e%d args.f%d_9=%d\n", k, k, k
	}' | capture a.krec sched
	kanalyze cut a.krec --time 1ns, >b.krec
	run kanalyze top b.krec -k all --by kind --json
	assert_json '.rows | length' 1000
	run kanalyze list b.krec -k all --filter 'args.f999_9 == 999' --json
	assert_jsonl 'map([.kind, (keys | map(select(startswith("args."))) | length)])' '[["t:e999",10]]'
	run kanalyze export b.krec --to sqlite -o out.db
	assert_eq "$(sqlite3 out.db 'SELECT "args.f998_9" FROM "t:e998"')" 998
}

test_declarations_that_cannot_be_used_are_counted() {
	capture a.krec sched <<-'END'
		type Tasks pid:t Comm:u
		type stray x:u
		0 kind name=io
		0 kind name="a\"b"
		0 kind name=Tasks
		0 kind_field kind=Tasks name=pid type=5
		0 kind_field kind=Tasks name=Comm type=0
		0 kind_field kind=Tasks name=x type=99
		1ms Tasks pid=no Comm=7
		2ms stray
	END
	run kanalyze list a.krec -k Tasks --fields pid,Comm --csv
	assert_stdout '^100,7$'
	assert_stderr 'could not be used: 4'
	assert_stderr '1 event of types that this kanalyze does not know'
	run kanalyze export a.krec --to sqlite -o out.db
	assert_eq "$(sqlite3 out.db 'SELECT comm, Comm_ FROM Tasks_')" 'alpha|7'
}

# libtraceevent divides by zero for the second, and does not know the third's function.
test_a_format_that_cannot_be_printed_costs_only_its_own_lines() {
	local i values=('REC->n + 1' '1 / (u64)(REC->n - 7)' 'secret(REC->n)')
	local start='name: e\x0aID: 0\x0aformat:\x0a\x09field:unsigned short common_type;\x09offset:0;\x09size:2;\x09signed:0;\x0a\x0a'
	start+='\x09field:long n;\x09offset:8;\x09size:8;\x09signed:1;\x0a\x0aprint fmt: \x22n=%ld\x22'
	{
		for i in 0 1 2; do
			echo "type some:e$i args.n:s"
			echo "0 cpu=NONE task=0 kind name=some:e$i source=events properties=1"
			echo "0 kind_field kind=some:e$i name=args type=5"
			echo "0 kind_field kind=some:e$i name=args.n type=0"
			printf '0 kind_format kind=some:e%s columns=args.n format="%s, %s"\n' "$i" "$start" "${values[i]}"
		done
		echo '0 coverage source=events live=1'
		printf '%s cpu=0 task=1 some:e%s args.n=7\n' 1ms 0 2ms 1 3ms 2 4ms 0
	} | capture a.krec sched
	run kanalyze list a.krec -k 'some:*' --json
	assert_jsonl 'map(.args)' '["n=8","n: 7","n: 7","n=8"]'
	assert_stderr 'Lines that list their fields.*: 2'
}
