# `flame` on other tools' folded files.

# Prints the tooltips of the SVG in $STDOUT, which must be well-formed.
tooltips() {
	xmllint --huge --noout "$STDOUT" || fail "the SVG is not well-formed"
	sed -n 's,^<g><title>\(.*\)</title>.*,\1,p' "$STDOUT"
}

PLAIN=$'main;do work 3\nmain;do work;caf\xc3\xa9 1.5\nmain 0.5\n'
TOOLTIPS='all (5 samples, 100.00%)
main (5 samples, 100.00%)
do work (4.5 samples, 90.00%)
café (1.5 samples, 30.00%)'

test_files_as_people_save_them() {
	printf %s "$PLAIN" >plain
	sed 's/$/\r/' plain >crlf
	tr '\n' '\r' <plain >cr
	{ printf '\xef\xbb\xbf' && cat crlf; } >mark
	iconv -f utf-8 -t utf-16 crlf >utf16
	sed 's/^/\n  /; s/ \([0-9.]*\)$/\t\1  /' plain >spaced
	{ echo '# made on Tuesday 12' && head -c -1 plain; } >commented
	printf 'main;do work 1\nmain;do work;café 15e-1\nidle 0\nmain; .5\nmain;do work 2\n' >repeated
	local file
	for file in plain crlf cr mark utf16 spaced commented repeated; do
		run kanalyze flame "$file"
		assert_eq "$(tooltips)" "$TOOLTIPS" "$file"
		refute_stderr .
	done
	run kanalyze flame - <plain
	assert_eq "$(tooltips)" "$TOOLTIPS"
	run kanalyze flame <(cat plain) crlf
	assert_match "$(tooltips)" '^all \(10 samples'
}

test_bad_lines_are_reported_by_number() {
	printf 'a;b 1\n\na;b\na;b -1\na;b 1,234\na;b nan\n7\nb 0x10\nworker 12 2\n' >in.folded
	assert_exit 3 kanalyze flame in.folded
	assert_stderr 'in.folded:3: .*does not end with a count'
	assert_stderr 'in.folded:4: .*negative'
	assert_stderr 'in.folded:5: .*comma'
	assert_stderr 'in.folded:6: '
	assert_stderr 'in.folded:7: .*no stack'
	assert_match "$(tooltips)" 'worker 12 \(2 samples'
	assert_stdout 'class="warning".*6 lines'
}

test_what_is_not_folded_is_refused() {
	printf 'xz 123 [001] 5.25: cpu-clock:\n\tffff main (/bin/xz)\n' >perf.txt
	assert_exit 1 kanalyze flame perf.txt -o out.svg
	assert_stderr 'stackcollapse'
	refute test -e out.svg
}

test_two_counts_make_a_differential_graph() {
	printf 'main;a 10 20\nmain;b 30 30\nmain;c 9 3\nmain;gone 1 0\nmain;fresh 0 7\n' >diff.folded
	run kanalyze flame diff.folded
	assert_eq "$(tooltips | sed 's/,.*//' | tr '\n' '|')" \
		'all (60 samples|main +20% (60 samples|a +100% (20 samples|b +0% (30 samples|c -67% (3 samples|fresh new (7 samples|'
	assert_stderr '2.0% of the counts before were in stacks that are gone'
	printf 'main;thread 1 20\nmain;b 30\n' >plain.folded
	run kanalyze flame plain.folded
	assert_stdout '<title>thread 1 \(20 samples'
	assert_exit 2 kanalyze flame plain.folded diff.folded
}

test_options_for_captures_are_refused() {
	echo 'a;b 1' >in.folded
	assert_exit 2 kanalyze flame in.folded -k offcpu
	assert_stderr 'folded file'
}

test_names_stay_text() {
	printf '<&">;\x1b[31m;\xff;\xe2\x82;\xef\xbf\xbf;]]> 1\n' >in.folded
	run kanalyze flame in.folded --title '<b>&' --unit '"x'
	assert_eq "$(tooltips | sed 's/ (.*//' | tr '\n' ' ')" \
		'all &lt;&amp;&quot;&gt; \x1b[31m \xff \xe2\x82 \xef\xbf\xbf ]]&gt; '
	assert_stdout '&lt;b&gt;&amp;'
}

test_marks_units_and_direction() {
	printf 'main;read_[k] 1500000\nmain;read 500000\n' >in.folded
	run kanalyze flame in.folded --unit us --reverse
	assert_eq "$(tooltips | cut -d, -f1 | tr '\n' ' ')" \
		'all (2.00 s read (500 ms main (500 ms read (1.50 s main (1.50 s '
	assert_eq "$(grep -o '^<g><title>read.*fill="#[0-9a-f]*' "$STDOUT" | sed 's/.*#//' | uniq |
		wc -l)" 2 'colours of read'
}

test_100000_distinct_stacks_take_under_5_mb() {
	local length
	for length in 8 300; do
		awk -v length_="$length" 'BEGIN {
			srand(1)
			for (i = 0; i < length_; i++) pad = pad "<"
			for (i = 0; i < 100000; i++) {
				line = "main"
				for (depth = 0; depth < (length_ > 8 ? 3 : 24); depth++)
					line = line ";f" int(rand() * 4)
				print line ";" pad i, 1 + int(rand() * 1000000)
			} }' >in.folded
		run kanalyze flame in.folded
		assert_between "$(wc -c <"$STDOUT")" 100000 4999999
		assert_match "$(tooltips | sed -n 2p)" '^main .*100.00%'
		assert_stdout 'frames are left out'
	done
}

test_a_stack_of_any_depth() {
	{ seq -s ';' 200000 | tr -d '\n' && echo ' 1'; } >in.folded
	run kanalyze flame in.folded
	assert_between "$(wc -c <"$STDOUT")" 100000 4999999
	assert_match "$(tooltips | sed -n 3p)" '^2 '
}
