# -f PATH:FUNC, which needs only uprobes.

source "$ROOT/tests/lib/pairs.sh"

callers=$BUILD/workloads/callers

test_deep_recursion_counts_each_call_and_its_time_once() {
	# On two CPUs, each of which has its own count of what was lost.
	run krec -o deep.krec -c -e calls -f "$callers:descend" -- \
		sh -c "taskset -c 0 callers recurse 1; taskset -c $(($(nproc) - 1)) callers recurse 2"
	run kanalyze list deep.krec -k call --json
	# krec follows 64 user functions in a thread. The deeper calls are counted as lost.
	assert_jsonl 'map([.depth + .ret, .partial]) | [length, unique]' '[192,[[500,false]]]'
	local outermost
	outermost=$(jsonl 'map(select(.depth == 0).duration_ns) | add')
	run kanalyze stacktimes deep.krec -f descend --json
	assert_json '[.trees[0].total_ns, .loss.skipped]' "[$outermost,$((1500 - 192))]"
}

test_a_jump_out_of_a_function_spoils_only_that_call() {
	run krec -o jump.krec -c -e calls -f "$callers:leave" -f "$callers:stay" -- callers escape 5
	run kanalyze list jump.krec -k call --json
	assert_jsonl 'group_by(.name) | map([.[0].name, length, (map([.partial, .depth]) | unique)])' \
		'[["leave",5,[[true,0]]],["stay",5,[[false,0]]]]'
}

test_a_library_function_by_any_of_its_names() {
	cp "$(ldd "$callers" | awk '/libc\.so/ { print $3 }')" .
	run krec -o libc.krec -c -e calls -f ./libc.so.6:getppid -- env LD_LIBRARY_PATH=. callers ppid 77
	run kanalyze stacktimes libc.krec -f ./libc.so.6:getppid --json
	assert_json '.trees[0] | [.calls, .corrected_total_ns <= .total_ns]' '[77,true]'
}

test_an_indirect_function_is_measured_in_its_implementation() {
	cp "$(ldd "$callers" | awk '/libc\.so/ { print $3 }')" .
	cc -O1 -fno-builtin -Wl,-rpath,"$PWD" -o lengths -xc - <<-'END'
		#include <string.h>
		int main(void)
		{
			static char room[124];
			char *volatile text = room;
			memset(text, 'x', 123);
			for (int i = 0; i < 1000; i++)
				if (strlen(text) != 123)
					return 1;
		}
	END
	run krec -c -e calls -f ./libc.so.6:strlen -- ./lengths
	run kanalyze list capture.krec -f strlen --filter 'ret == 123 && !partial' --json
	assert_jsonl length 1000
}

test_a_program_that_throws_runs_as_it_does_unprobed() {
	c++ -O2 -o thrower -xc++ - <<-'END'
		#include <cstdio>
		#include <cstdlib>
		#include <string>
		extern "C" __attribute__((noipa)) int parse(int n)
		{
			std::string kept(40, 'x');
			if (n % 4 == 0)
				throw n;
			return n;
		}
		extern "C" __attribute__((noipa)) int guarded(int n)
		{
			try {
				return parse(n);
			} catch (int) {
				return -1;
			}
		}
		int main(int, char **argv)
		{
			int caught = 0;
			for (int i = 0; i < atoi(argv[1]); i++)
				caught += guarded(i) < 0;
			printf("%d\n", caught);
		}
	END
	# This copy is outside the scope.
	(until test -e stop; do ./thrower 100 || echo died; done >bystander) &
	run krec -c -e calls,syscalls -f ./thrower:parse -f ./thrower:guarded -- sh -c 'sleep 0.3; ./thrower 400'
	assert_eq "$(<"$STDOUT")" 100
	touch stop
	wait $!
	assert_eq "$(sort -u bystander)" 25
	run kanalyze top capture.krec -k call,syscall --by name,partial -n 100 --json
	assert_json '[.rows[] | select(.name | test("parse|guarded|uretprobe")) | [.name, .partial, .count]] | sort' \
		'[["guarded",false,400],["parse",false,300],["parse",true,100]]'
	assert_thinning_is_safe capture.krec call
}

test_a_function_sees_its_true_caller_and_may_switch_stacks() {
	cc -O2 -no-pie -o looker -xc - <<-'END'
		#include <execinfo.h>
		#include <stdio.h>
		#include <ucontext.h>
		static ucontext_t one, other;
		__attribute__((noipa)) int look(void)
		{
			void *frames[2];
			backtrace(frames, 2);
			return printf("%p %p\n", __builtin_return_address(0), frames[1]) > 0;
		}
		__attribute__((noipa)) int turn(ucontext_t *from, ucontext_t *to)
		{
			return swapcontext(from, to) + 7;
		}
		static void partner(void)
		{
			while (look() + turn(&other, &one))
				;
		}
		int main(void)
		{
			static char stack[65536];
			getcontext(&other);
			other.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
			makecontext(&other, partner, 0);
			for (int i = 0; i < 10; i++)
				printf("%d\n", look() + turn(&one, &other));
		}
	END
	./looker >unprobed
	run krec -c -e calls -f ./looker:look -f ./looker:turn -- ./looker
	assert_same unprobed "$STDOUT"
	run kanalyze list capture.krec -k call --filter '!partial' --json
	assert_jsonl '(map(select(.name == "look" and .ret == 1)) | length) == 20 and all(.name == "look" or .ret == 7)'
}

test_tail_calls_switches_and_loops_give_one_call_each() {
	cc -O2 -o shapes -xc - <<-'END'
		#include <stdlib.h>
		#define KEPT __attribute__((noipa))
		KEPT int last(int n) { return n + 1; }
		KEPT int tail(int n) { return last(2 * n); }
		KEPT int leaves(const char *text) { return rand_r((unsigned *)text); }
		KEPT int pick(int n)
		{
			switch (n) {
			case 0: return last(5) * 3;
			case 1: return tail(1);
			case 2: return rand() >= 0;
			case 3: return 30;
			case 4: return last(n) + last(n);
			default: return 0;
			}
		}
		int main(void)
		{
			for (unsigned i = 0; i < 6; i++)
				pick(i), leaves((char *)&(unsigned){ i });
		}
	END
	run krec -c -e calls -f ./shapes:pick -f ./shapes:tail -f ./shapes:leaves -- ./shapes
	run kanalyze list capture.krec -k call --filter '!partial' --json
	assert_jsonl 'group_by(.name) | map(map(.ret))' '[[null,null,null,null,null,null],[18,3,1,30,10,0],[3]]'
	assert_stderr 'tail call of unprobed code.*: 6'
}

test_a_function_with_data_among_its_code_is_refused_by_name() {
	local reading='movzbl 1f(%rip), %eax'
	[[ $(uname -m) != aarch64 ]] || reading='ldr w0, 1f'
	cc -o mixed -xassembler - <<-END
		.globl main
		.type main, %function
		main: $reading
		1: ret
		.size main, . - main
		.section .note.GNU-stack, ""
	END
	assert_exit 125 krec -c -f ./mixed:main -- ./mixed
	assert_stderr 'mixed:main cannot be probed safely: it has data'
}

test_go_functions_are_measured_by_goroutine() {
	cat >workers.go <<-'END'
		package main

		import (
			"fmt"
			"sync"
			"time"
		)

		//go:noinline
		func grow(depth int) int {
			var frame [512]int
			frame[depth] = 1
			if depth > 0 {
				return grow(depth-1) + frame[depth]
			}
			time.Sleep(20 * time.Millisecond)
			return 0
		}

		//go:noinline
		func serve(n int) int {
			return grow(30) + n
		}

		func main() {
			var group sync.WaitGroup
			for i := 0; i < 50; i++ {
				group.Add(1)
				go func(n int) { serve(n); group.Done() }(i)
			}
			group.Wait()
			fmt.Println("done")
		}
	END
	GOCACHE=$PWD/cache GOFLAGS=-buildvcs=false go build workers.go
	run krec -c -f ./workers:main.serve -f ./workers:main.grow -- ./workers
	assert_stdout '^done$'
	run kanalyze list capture.krec -f main.serve --json
	assert_jsonl 'map(.ret) | sort == [range(30; 80)]'
	assert_jsonl 'all(.duration_ns >= 20e6 and .depth == 0 and (.partial | not))'
	run kanalyze top capture.krec -f main.grow --by depth,partial -n 100 --json
	assert_json '[(.rows | length), (.rows | map([.count, .partial]) | unique)]' '[31,[[50,false]]]'
	assert_thinning_is_safe capture.krec call
}

test_mistakes_are_named() {
	assert_exit 125 krec -c -f "$callers:descent" -- true
	assert_stderr 'did you mean descend'
	assert_exit 125 krec -c -f "$callers" -- true
	assert_stderr 'PATH:FUNC'
	assert_exit 125 krec -c -f "$ROOT/README.md:main" -- true
	assert_stderr 'not an ELF'
	assert_exit 125 krec -c --every 2 -- true
	assert_stderr 'need -f'
	refute test -e capture.krec
}
