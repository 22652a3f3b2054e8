# shellcheck shell=bash
# Scripts of function calls.
source "$ROOT/tests/lib/captures.sh"

# calls_capture FILE [SOURCES] < SCRIPT: with these functions probed, of which `root` and `other`
# are roots. In the script, `> NAME DEPTH` is an entry and `< NAME DEPTH [RET]` an exit; a DEPTH of
# `irq0` is depth 0 in a hard interrupt. `> NAME DEPTH PATH` is an entry by that path.
calls_capture() {
	{
		cat <<-'END'
			0 function id=1 live=1 flags=ROOT name=root return_type=SIGNED
			0 function id=2 live=1 name=left return_type=POINTER
			0 function id=3 live=1 name=right return_type=VOID
			0 function id=4 live=1 name=leaf return_type=BOOL
			0 function id=5 live=1 flags=ROOT name=other alias=sys:other
		END
		awk '
			BEGIN { n = split("root left right leaf other late", names); while (n) id[names[n]] = n-- }
			{
				for (i = 1; i <= NF && $i != ">" && $i != "<"; i++) printf "%s ", $i
				if (i > NF) { print ""; next }
				depth = $(i + 2)
				context = sub(/^irq/, "", depth) ? 2 : 0
				level = depth * 4 + context
				printf "%s_%s function=%d level=%d", level ? "call" : "root",
					$i == ">" ? "enter" : "exit", id[$(i + 1)], level
				print (i + 3 > NF ? "" : ($i == "<" ? " ret=" : " path=") $(i + 3))
			}'
	} | capture "$1" "${2:-calls}"
}

# one_call [RET [RET_OF_LEFT]]. 1,000 ns: 400 in left, of which 100 are in leaf, and 200 in right.
one_call() {
	cat <<-END
		+1us > root 0
		+100 > left 1 9
		+100 > leaf 2 9
		+100 < leaf 2 1
		+200 < left 1 ${2:-0}
		+100 > right 1 9
		+200 < right 1
		+200 < root 0 ${1:-0}
	END
}

tree() {
	run kanalyze stacktimes a.krec --json -f "$@"
}

# Each node as name:calls:total:self, parents first.
nodes() {
	json '[.trees[] | recurse(.children[]) | "\(.name):\(.calls):\(.total_ns):\(.self_ns)"] | join(" ")'
}
