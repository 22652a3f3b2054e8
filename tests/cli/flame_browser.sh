# The flame graph as a browser shows it.

# shellcheck source=tests/lib/browser.sh
source "$ROOT/tests/lib/browser.sh"

# A JavaScript expression for the box of the frame called $1.
box() {
	echo "[...document.querySelectorAll('.frames title')]
		.find(title => title.textContent.startsWith('$1 ('))?.nextSibling"
}

share_of_width() {
	browser_eval "100 * ($(box "$1")?.getBBox().width ?? 0) / $(box all).getBBox().width"
}

status() {
	browser_eval "document.querySelector('.status').textContent.split(' | ')[0]"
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
	browser_point "$(box main)" click
	assert_near "$(share_of_width write)" 50 1

	# The inner `parse` is part of the outer one, and counts once.
	browser_type '"/pars"'
	assert_eq "$(status)" 'Matched: 40,000 samples, 40.00%'
	assert_eq "$(browser_eval "getComputedStyle($(box parse)).fill")" 'rgb(240, 96, 240)'
	browser_type '"\ue00c^rare$"'
	assert_eq "$(status)" 'Matched: 1 sample, 0.00%'
	browser_type '"\ue00coperator()("'
	assert_eq "$(status)" 'Matched: 5,000 samples, 5.00%'
	browser_point "document.querySelector('button')" click
	assert_eq "$(browser_eval "document.querySelectorAll('.match').length")" 0

	assert_eq "$(browser_eval 'document.hacked')" null
	assert_near "$(share_of_width '</desc></text><script>document.hacked=1</script>]]>&"')" 5 1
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
