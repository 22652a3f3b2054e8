# The flame graph as a browser shows it.

# shellcheck source=tests/lib/browser.sh
source "$ROOT/tests/lib/browser.sh"

# A JavaScript expression for the box of the frame called $1.
box() {
	echo "[...document.querySelectorAll('.frames g')].find(group => [...group.querySelectorAll('text')]
		.some(text => text.textContent == '$1'))?.querySelector('rect')"
}

share_of_width() {
	browser_eval "100 * ($(box "$1")?.getBBox().width ?? 0) / $(box all).getBBox().width"
}

status() {
	select_text .status
}

matched() {
	select_text .matched
}

draw_sample() {
	cat >in.folded <<-'END'
		main;parse;lex 20000
		main;parse;lex;parse 10000
		main;parse;rare 1
		main;parse 9999
		main;write;vfs_write_[k] 50000
		main;operator()(int) 5000
		main;</desc></text><script>document.hacked=1</script>]]>&" 5000
	END
	run kanalyze flame in.folded -o graph.svg
}

test_zoom_search_and_tooltips() {
	draw_sample
	browser_start
	browser_open graph.svg
	assert_near "$(share_of_width lex)" 30 1
	assert_eq "$(share_of_width rare)" 0

	browser_point "$(box vfs_write)"
	assert_eq "$(status)" 'vfs_write (50,000 samples, 50.00%)'
	browser_point "$(box parse)" click
	assert_near "$(share_of_width lex)" 75 1
	assert_eq "$(share_of_width write)" 0
	browser_point "$(box lex)"
	assert_eq "$(status)" 'lex (30,000 samples, 75.00% of the zoomed frame, 30.00% of all)'
	assert_eq "$(browser_eval "$(box lex).parentNode.querySelector('title').textContent")" "$(status)"
	browser_point "$(box main)" click
	assert_near "$(share_of_width write)" 50 1

	browser_point "$(box all)" click

	# The inner `parse` is part of the outer one, and counts once.
	browser_type '"/pars"'
	assert_eq "$(matched)" 'Matched: 40,000 samples, 40.00%'
	assert_eq "$(browser_eval "getComputedStyle($(box parse)).fill")" 'rgb(240, 96, 240)'
	browser_type '"\ue00c^rare$"'
	assert_eq "$(matched)" 'Matched: 1 sample, 0.00%'
	browser_type '"\ue00coperator()("'
	assert_eq "$(matched)" 'Matched: 5,000 samples, 5.00%'
	browser_point "document.querySelector('button')" click
	assert_eq "$(browser_eval "document.querySelectorAll('.match').length")" 0
	assert_eq "$(browser_eval 'document.activeElement.textContent')" Reset

	browser_type '"/hacked\ue007"'
	assert_eq "$(select_text '.status .name')" '</desc></text><script>document.hacked=1</script>]]>&"'
	assert_eq "$(browser_eval 'document.hacked')" null
}

test_enter_goes_from_match_to_match() {
	draw_sample
	browser_start
	browser_open graph.svg
	browser_type '"/^(lex|write)$\ue007"'
	assert_eq "$(matched) $(status)" 'Match 1 of 2 write (50,000 samples, 50.00% of all)'
	browser_type '"\ue007"'
	assert_eq "$(matched) $(status)" 'Match 2 of 2 lex (30,000 samples, 30.00% of all)'
	browser_type '"\ue007"'
	assert_eq "$(matched)" 'Match 1 of 2'
	browser_type '"\ue00c"'
	assert_near "$(share_of_width lex)" 30 1
	assert_eq "$(browser_eval 'document.activeElement.type')" search
}

in_view() {
	echo "(box => box.width > 0 && box.left >= 0 && box.right <= innerWidth && box.top >= 0 && box.bottom <= innerHeight)(
		document.querySelector('$1').getBoundingClientRect())"
}

test_a_tall_graph_with_a_long_name_on_a_dark_phone() {
	local part
	echo "main$(printf ';deeper%.0s' {1..200});$(printf 'long%.0s' {1..500}) 7" >in.folded
	run kanalyze flame in.folded -o graph.svg
	browser_start
	browser_emulate 390 dark
	browser_open graph.svg
	assert browser_shows "$(in_view '.frames g')"
	browser_type '"/long\ue007"'
	assert_eq "$(select_text '.status .figures')" ' (7 samples, 100.00% of all)'
	for part in input button '.status .name' '.status .figures' .match; do
		assert browser_shows "$(in_view "$part")"
	done
	assert_between "$(browser_least_contrast | jq .contrast)" 4.5 21 "$(browser_least_contrast)"
}

test_it_is_drawn_without_scripts_and_works_inside_a_page() {
	draw_sample
	echo '<iframe sandbox src="graph.svg" width="1250" height="400"></iframe>' >blocked.html
	{ echo '<!doctype html><meta charset="utf-8">' && cat graph.svg graph.svg; } >twice.html
	browser_start
	browser_open blocked.html
	webdriver POST /frame '{"id": 0}' >/dev/null
	assert_eq "$(browser_eval "document.querySelectorAll('input').length")" 0
	assert_near "$(share_of_width lex)" 30 1
	assert_eq "$(browser_eval "$(box lex).nextSibling.textContent")" lex

	browser_open twice.html
	assert_eq "$(browser_eval "document.querySelectorAll('input').length")" 2
	browser_point "$(box parse)" click
	assert_near "$(share_of_width lex)" 75 1
	assert_eq "$(browser_eval 'document.hacked')" null
}
