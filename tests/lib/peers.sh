# shellcheck shell=bash
# The commands that docs/peers.md offers in place of other tools.

peer_examples() { # PATTERN
	# shellcheck disable=SC2016 # The backquotes are Markdown.
	grep -oP '`\Kkanalyze [^`]*\.krec[^`]*' "$ROOT/docs/peers.md" | grep -P -e "$1"
}

assert_peer_examples() { # CAPTURE PATTERN
	local example examples
	examples=$(peer_examples "$2")
	while read -r example; do
		run bash -c "${example//capture.krec/$1}"
		# All but folded stacks have a heading.
		[[ $example == *folded* ]] || assert_between "$(wc -l <"$STDOUT")" 2 1000000 "lines of $example"
		assert_stdout '[0-9]'
		refute_stdout '^No .* spans'
	done <<<"$examples"
}
