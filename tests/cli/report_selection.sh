# Selecting a time or a process on the page, in a browser. What it shows must be what its commands print.
source "$ROOT/tests/lib/browser.sh"
source "$ROOT/tests/lib/captures.sh"

time_limit 300

# For 20 s alpha computes, and gamma writes now and then, but floods the disk from 14 s to 15 s. At
# 5 s alpha waits 3 s for a lock that beta holds. krec itself runs at the end.
story() {
	{
		echo '0 device device=1 disk=1 name=sda logical_bytes=512 physical_bytes=512'
		echo '0 task=4 task process=3 pid=300 tid=300 comm=krec-names'
		awk 'function at(ms, text) { print ms "ms " text }
			BEGIN { for (ms = 10; ms < 19000; ms += 10) {
				if (ms == 10) at(ms, "cpu=0 task=1 switch_in\n+0 cpu=1 task=2 switch_in")
				if (ms == 5000) at(ms, "cpu=0 task=1 switch_out state=SLEEPING lock_type=2 lock=table " \
					"stack=/app!main;/app!pthread_mutex_lock;futex_wait;schedule")
				if (ms == 8000) at(ms, "cpu=1 task=1 wakeup waker=2\n+1ms cpu=0 switch_in")
				else if (ms < 5000 || ms > 8000) at(ms, "cpu=0 task=1 sample period_ns=10ms stack=/app!main;/app!" (ms < 10000 ? "early" : "late"))
				if (ms % 500 == 20 || (ms >= 14000 && ms < 15000)) {
					print "+1ms cpu=2 task=3 sample period_ns=10ms stack=/writer!main;/writer!flood"
					print "+1ms io_issue request=" ms " device=1 op=WRITE bytes=65536 sector=" ms * 128
					print "+" 1 + ms % 7 "ms io_done request=" ms
				}
			} }'
		echo '19.5s task=4 sample period_ns=10ms stack=/krec!main;/krec!unwind'
		echo '20s end'
	} | capture story.krec cpu,sched,block
	run kanalyze report story.krec -o page.html "$@"
}

page_open() {
	browser_open "$1"
	wait_until browser_shows "document.body.matches('.scripted')"
}

fragment_is() {
	[[ $(browser_eval location.hash) == "$1" ]]
}

# The rows of a part's table as JSON: its names, and then its exact figures.
table_rows() {
	browser_eval "[...document.querySelectorAll('$1 tr:has(td)')].map(row => [...row.cells]
		.filter(cell => cell.matches('.name') || cell.dataset.value)
		.map(cell => cell.dataset.value ? Number(cell.dataset.value) : cell.textContent))" | jq -c sort
}

# Runs the command beneath a part, with --json.
command_run() {
	run bash -c "$(select_text "$1 + .command") --json"
}

test_dragging_shows_who_made_the_disk_busy() {
	story
	browser_start
	page_open page.html
	browser_drag "document.querySelectorAll('.lane .plot')[2]" 0.705 0.745
	wait_until fragment_is '#from=14&to=15'
	wait_until browser_shows "document.body.matches('.selected')"
	assert_eq "$(table_rows .processes)" \
		'[["alpha (100)",2000000000,0,0,0,0],["gamma (200)",0,0,0,100,6553600]]'
	assert_eq "$(select_text '#cpu .subtitle')" '200 samples in the selection'
	assert_match "$(select_text '#cpu .frames text')" 'flood\|50.0%'
	refute grep -q early <<<"$(select_text '#cpu .frames text')"
	assert_match "$(select_text '#cpu .table + .command')" ' --time 14s,15s$'

	browser_point "[...document.querySelectorAll('.processes button')].find(each => /gamma/.test(each.textContent))" click
	wait_until fragment_is '#from=14&to=15&process=pid:200'
	wait_until browser_shows "document.querySelector('#cpu .subtitle').textContent.startsWith('100 ')"
	assert_eq "$(table_rows '#cpu .table')" '[["flood","gamma",100,1000000000]]'

	webdriver POST /back '{}' >/dev/null
	wait_until browser_shows "document.querySelector('#cpu .subtitle').textContent.startsWith('200 ')"
	webdriver POST /back '{}' >/dev/null
	wait_until browser_shows "!document.body.matches('.selected')"
	assert_match "$(select_text '#latency th')" P99
}

test_a_finding_and_a_cell_select_their_time() {
	story
	assert grep -q '<title>beta woke alpha at 8.000000 s' page.html
	browser_start
	page_open page.html
	assert_eq "$(select_text '.finding:first-of-type .threads div')" 'alpha (100)|beta (101)'
	browser_point "document.querySelector('.finding h3 a')" click
	wait_until fragment_is '#from=5&to=8'
	wait_until browser_shows "document.body.matches('.selected')"
	assert_match "$(select_text '#waits .frames text')" '\[lock table\]'
	assert_eq "$(select_text '#waits .subtitle')" '3.00 s in the selection'

	browser_point "document.querySelector('nav [href=\"#latency\"]')" click
	assert fragment_is '#from=5&to=8'
	browser_drag "[...document.querySelectorAll('.heat .plot')].at(1)" 0.715 0.715
	wait_until fragment_is '#from=14.2&to=14.4'
}

# assert_follows FILE FRAGMENT: every table and histogram has the figures of its command.
assert_follows() {
	local number tables
	page_open "$1#$2"
	tables=$(browser_eval "[...document.querySelectorAll('.table')].map((part, i) => part.id = 'table' + i).length")
	for ((number = 0; number < tables; number++)); do
		command_run "#table$number"
		table_rows "#table$number" >shown
		if [[ $(select_text "#table$number + .command") =~ -k\ (work|softirq) ]]; then
			assert_near "$(jq 'map(.[-1]) | add // 0' shown)" "$(json '[.rows[:10][].total_ns] | add // 0')" 1
			continue
		fi
		# Rows with equal totals may come in any order, so each one is looked up.
		# Kinds that take no time have no total.
		assert_eq "$(jq -c --slurpfile shown shown 'any(.rows[]; (.total_ns // .total) > 0) as $timed | [.rows[] | select(.count > 0) | to_entries |
			[.[:map(.key) | index("count")][] | .value // "-"] + (from_entries | [.count, (.total_ns // .total | select($timed))])] as $all |
			[$shown[0] - $all, ($shown[0] | length) == ([($all | length), 10] | min)]' "$STDOUT")" '[[],true]' \
			"the rows of $(select_text "#table$number + .command")"
	done
	run bash -c "$(select_text '#cpu .graph + .command' | sed 's/ flame / folded /; s/ -o cpu.svg//')"
	assert_eq "$(select_text '#cpu .subtitle' | tr -dc 0-9)" "$(awk '{ sum += $NF } END { print sum + 0 }' "$STDOUT")"
	command_run '#latency .heat:nth-child(1 of .heat)'
	assert_eq "$(select_text '#latency .heat:nth-child(1 of .heat) .count' | tr -d , | jq -Rc 'split("|") | map(select(. != "") | tonumber)')" \
		"$(json '[.groups[].buckets[].count | select(. > 0)] | reverse')"
}

test_a_real_capture_agrees_with_the_commands() {
	local process
	cp "$ROOT/tests/frozen/linux-6.12-services.krec" real.krec
	run kanalyze report real.krec -o page.html
	run kanalyze report real.krec --time 1234567891ns,4s --filter 'comm != "it'\''s"' -o part.html
	browser_start
	assert_follows page.html 'from=1&to=2.5'
	assert_follows part.html 'from=2&to=9'
	for process in $(browser_eval "[...document.querySelectorAll('.legend [data-process]')].slice(0, 2).map(each => each.dataset.process).join(' ')"); do
		page_open page.html
		browser_point "document.querySelector('.legend [data-process=\"$process\"]') ?? document.querySelector('.legend [data-process]')" click
		wait_until browser_shows 'location.hash.includes("process=")'
		assert_follows page.html "from=0.5&$(browser_eval 'location.hash.slice(1)')"
	done
}

test_krec_is_left_out_unless_asked_for() {
	story
	refute grep -q 'unwind (\|>krec-names' page.html
	assert grep -q 'report --with-krec shows them' page.html
	story --with-krec
	assert grep -q '>krec-names' page.html
}

test_it_can_be_read_on_a_phone_and_in_the_dark() {
	local theme
	story
	browser_start
	for theme in light dark; do
		browser_emulate 390 $theme
		page_open 'page.html#from=4&to=15'
		assert_between "$(browser_least_contrast | jq .contrast)" 4.5 21 "$theme: $(browser_least_contrast)"
	done
	assert_eq "$(browser_eval "[...document.querySelectorAll('td, .row span, .plot, .status, #selection *')]
		.filter(each => each.getBoundingClientRect().right > 390).map(each => each.textContent)")" '[]'
}

test_it_is_drawn_without_scripts() {
	story
	echo '<iframe sandbox src="page.html" width="1250" height="800"></iframe>' >blocked.html
	browser_start
	browser_open blocked.html
	webdriver POST /frame '{"id": 0}' >/dev/null
	assert_eq "$(select_text '#selection')" ''
	assert_match "$(select_text '.processes td')" 'gamma \(200\)\|[^|]*\|[^|]*\|[^|]*\|136\|8.50 MiB'
	assert_match "$(select_text '#cpu .frames text')" 'early'
	assert_between "$(browser_eval "document.querySelectorAll('.lane')[2].querySelector('svg').getBBox().width")" 90 100
}
