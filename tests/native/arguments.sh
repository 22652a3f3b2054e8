# shellcheck shell=bash
# --args and --arg on user functions.

source "$ROOT/tests/lib/probed.sh"

test_arguments_by_dwarf() {
	local flags
	for flags in -O2 -O0 '-O2 -gdwarf-4'; do
		# shellcheck disable=SC2086 # several options
		probed_build $flags
		run krec -o args.krec -c -e calls -f ./probed:serve --args --arg 'who=item->owner->name' --arg 'age=item->owner.age' \
			--arg 'sign=item->sign' --arg 'price=item->price' --arg 'size=item->sizes[2]' -- ./probed 2
		assert_stderr 'serve: cannot read weight'
		run kanalyze list args.krec -k call --json
		assert_jsonl '.[1].args | sub("0x[0-9a-f]+"; "ADDRESS")' \
			'id: 1, what: "order 1", colour: GREEN, item: ADDRESS, small: -1, sixth: 6, seventh: -7, who: ada, age: 36, sign: -3, price: 995, size: 3'
		assert_jsonl '.[0] | [.["args.id"], .["args.colour"]]' '[0,"RED"]'
	done
}

test_arguments_by_position() {
	probed_build -g0
	run krec -o args.krec -c -e calls -f ./probed:serve --args --arg 'colour=int(arg2)' --arg 'last=arg6' -- ./probed 2
	assert_stderr 'no DWARF describes it'
	run kanalyze list args.krec -k call --filter 'args.arg1 == "order 1"' --json
	assert_jsonl 'map([.["args.arg0"], .["args.colour"], .["args.arg5"], .["args.last"]])' '[[1,-2,6,-7]]'
	assert_exit 125 krec -c -f ./probed:serve --arg 'who=arg3->owner' -- true
	assert_stderr 'without DWARF'
}

test_a_clone_has_only_the_arguments_that_dwarf_places() {
	cc -g -O2 -o cloned -xc - <<-'END'
		struct request { int id; long rest[4]; };
		volatile int sink;
		static __attribute__((noinline)) int work(int unused, int k, struct request *r) { return sink = k + r->id; }
		int main(int argc, char **argv)
		{
			struct request a = { 41 + argc }, b = { 98 + argc };
			return work(1, 10 + argc, &a) + work(1, 20 + argc, &b) == 0;
		}
	END
	assert grep -q 'work\.\(constprop\|isra\)' cloned
	run krec -o clone.krec -c -e calls -f ./cloned:work --args -- ./cloned
	run kanalyze list clone.krec -k call --json
	assert_jsonl 'map(.args)' '["k: 11","k: 21"]'
}

test_results_have_their_sign_and_errno() {
	probed_build -O2
	run krec -o failed.krec -c -f ./probed:serve --args --filter 'errno == EINVAL && ret < 0' -- ./probed 9
	run kanalyze top failed.krec -f serve --by args.id,ret,errno --json
	assert_json '.rows | map([.["args.id"], .ret, .errno])' '[[3,-22,22]]'
}

test_a_wrong_member_gets_the_right_ones() {
	probed_build
	assert_exit 125 krec -c -f ./probed:serve --arg 'x=item->ownr' -- true
	assert_stderr 'did you mean owner'
	assert_stderr 'members are flag, sign, owner, price, code, sizes'
	assert_exit 125 krec -c -f ./probed:serve --arg 'x=itm' -- true
	assert_stderr 'they are id, what, colour'
	assert_exit 125 krec -c -f ./probed:serve --arg 'x=item->sizes[3]' -- true
	assert_stderr "past the array's 3 elements"
}

test_single_calls_and_errors_show_their_arguments() {
	probed_build
	run krec -o args.krec -c -f ./probed:serve -f ./probed:inner --args -- ./probed 5
	run kanalyze stacktimes args.krec -f serve -s 3
	assert_stdout 'serve.*id: 2, what: "order 2"'
	assert_stdout 'inner.*id: 2'
	run kanalyze stacktimes args.krec -f serve --errors
	assert_stdout 'what: "order 3"'
	run kanalyze cut args.krec --redact -o redacted.krec
	run kanalyze dump redacted.krec
	refute_stdout 'order [0-9]'
}

test_go_strings_and_integers() {
	cat >main.go <<-'END'
		package main

		type place struct{ town string }

		//go:noinline
		func greet(count int32, name string, from *place) int { return int(count) + len(name) + len(from.town) }

		func main() { println(greet(-3, "gopher and more"[:6], &place{"Rome or not"[:4]})) }
	END
	GOCACHE=$PWD/cache GO111MODULE=off go build -o greeter main.go
	run krec -o go.krec -c -e calls -f ./greeter:main.greet --args --arg from=from.town -- ./greeter
	run kanalyze list go.krec -k call --json
	assert_jsonl 'map(.args)' '["count: -3, name: gopher, from: Rome"]'
}
