# shellcheck shell=bash
# Pairs need evidence, and every account of loss is the same.

# What each span that is not partial says of itself. Fields that it takes from other spans are left out.
whole_spans() { # CAPTURE KINDS
	kanalyze list "$1" -k "$2" --bursts --filter '!partial' --json 2>/dev/null |
		jq -c '[.kind, .time_ns, .duration_ns, .tid, .cpu, .name, .ret, .errno, .status, .self_ns,
			.depth, .state, .bytes, .offset, .sector, .dport]' | sort
}

# assert_thinning_is_safe CAPTURE KINDS: with events dropped at random, every span of those kinds
# that is not partial is one of the original's.
assert_thinning_is_safe() {
	local seed=0 one_in kind
	whole_spans "$1" "$2" >original
	for kind in ${2//,/ }; do
		assert grep -q "^\[\"$kind\"" original
	done
	# A call whose children are in doubt has no self time.
	jq -c 'select(.[0] == "call") | .[9] = null' original | sort -u - original >allowed
	for one_in in 2 3 3 5 10 100; do
		thin $((++seed)) "$one_in" <"$1" >thin.krec
		whole_spans thin.krec "$2" >thinned
		assert_between "$(wc -l <thinned)" 1 $(($(wc -l <original) - 1)) "whole spans left"
		assert_eq "$(uniq thinned | comm -13 allowed - | head -n 5)" '' "seed $seed, one in $one_in: invented spans"
	done
}

# assert_one_account CAPTURE LOG: krec's last figure, in the file LOG, is that of every command.
assert_one_account() {
	local lost shown
	shown=$(sed -n 's/^krec: wrote .* \([0-9,]*\) lost$/\1/p' "$2" | tail -n 1)
	lost=${shown//,/}
	run kanalyze info "$1" --json
	assert_json '[.loss.events, .captures[0].lost_events]' "[$lost,$lost]"
	run kanalyze verify "$1" --json -n 100000
	assert_json '.captures[0] | [.lost_events, ([.missing[].count] | add // 0)]' "[$lost,$lost]"
	run kanalyze top "$1" -k exec
	if ((lost)); then assert_stderr "That is $shown in all"; else refute_stderr ' lost '; fi
}
