# The manual's links lead somewhere, and the README lists its pages.

anchors_of() { # FILE
	sed -n 's/^#\+ //p' "$1" | tr '[:upper:] ' '[:lower:]-' | tr -cd 'a-z0-9_\n-'
}

test_every_link_has_a_target() {
	local page link target
	for page in "$ROOT"/README.md "$ROOT"/{docs,spec}/*.md; do
		for link in $(grep -oP '\]\(\K(?!https?:|COPYING)[^) ]+' "$page" || true); do
			target=$page
			[[ $link == '#'* ]] || target=${page%/*}/${link%%#*}
			[[ -e $target ]] || fail "${page##*/} links to $link"
			[[ $link != *'#'* ]] || assert_match "$(anchors_of "$target" | xargs)" "(^| )${link#*#}( |\$)" "$link in ${page##*/}"
		done
	done
}

test_the_readme_lists_every_page() {
	local page
	for page in "$ROOT"/docs/*.md; do
		assert grep -qF "(docs/${page##*/})" "$ROOT/README.md"
	done
}
