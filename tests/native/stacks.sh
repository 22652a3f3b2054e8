# User stacks are whole and rightly named, whatever happens to the processes and their files.

# shellcheck source=tests/lib/stacks.sh
source "$ROOT/tests/lib/stacks.sh"

CHAIN=';main;outer;middle(;leaf)?$'

# Builds the programs a and b, which have differently named functions at the same addresses.
build_twins() {
	build_shapes a -no-pie
	build_shapes b -no-pie -Dleaf=LEAF -Dmiddle=MIDDLE -Douter=OUTER
}

test_every_linker_and_layout_gives_the_same_whole_stacks() {
	local flags
	for flags in '-fuse-ld=bfd -pie' '-fuse-ld=bfd -no-pie' '-fuse-ld=lld -pie' \
		'-fuse-ld=lld -no-pie' '-static' '-fno-omit-frame-pointer'; do
		# shellcheck disable=SC2086
		build_shapes program $flags
		sample ./program chain 300
		assert_share "^program;_start;[^;]+;[^;]+$CHAIN" 95 100
		assert_share ';leaf$' 60 90
	done
}

test_threads_that_outlive_the_first() {
	sample shapes thread 600
	assert_share '^shapes;[^;[]+;[^;]+;second_thread;outer;middle' 95 100
}

test_signal_handlers_lead_back_to_the_interrupted_code() {
	sample shapes signal 300
	assert_share '^shapes;_start;.*;run_signal;.*;handler;outer;middle' 95 100
}

test_deep_recursion_is_whole_or_marked() {
	sample shapes recurse 300 500
	assert_share '^shapes;_start;.*;outer;middle' 95 100
	assert_eq "$(grep -m1 ';leaf ' "$STDOUT" | tr ';' '\n' | grep -c '^recurse$')" 500

	sample shapes recurse 300 5000
	assert_share '^shapes;\[truncated\];(recurse;)+outer;middle' 95 100
}

test_many_distinct_stacks_keep_their_weight() {
	run krec -o s.krec -e cpu -F 5000 -c -- shapes branch 1500
	run kanalyze top s.krec -k cpu --by kind --json
	local samples
	samples=$(json '.rows[0].count')
	run kanalyze folded s.krec --user
	assert_eq "$(weight_of .)" "$samples"
	assert_between "$(wc -l <"$STDOUT")" 2000 65536
	assert_eq "$(grep -v truncated "$STDOUT" | grep ';leaf ' | awk '{
		print gsub(/;(left|right)/, "") }' | sort -u)" 17
}

test_short_lived_processes_have_names() {
	# shellcheck disable=SC2016
	sample bash -c 'for ((i = 0; i < 200; i++)); do shapes chain 20; done'
	assert_share "^shapes;_start;.*$CHAIN" 90 100 '^shapes;'
	assert_share '^shapes;.*(\[unknown\]|shapes\+0x)' 0 1 '^shapes;'
}

test_names_follow_an_exec() {
	build_twins
	sample ./a spawn 200 ./b chain 200
	assert_share '^a;.*;outer;middle' 95 100 '^a;'
	assert_share '^b;.*;OUTER;MIDDLE' 95 100 '^b;'
	refute_stdout '^a;.*(LEAF|MIDDLE)|^b;.*(leaf|middle)'
}

# The waits recur for long enough that krec knows them by their bytes, which are then the same for
# the next library. The long ones have a copy of the stack, and the brief ones only frame pointers.
test_waits_that_recur_follow_a_library_that_takes_the_place_of_another() {
	cat >nap.c <<'EOF'
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
static __attribute__((noinline)) long NAME(long ns) { return syscall(SYS_nanosleep, &(struct timespec){ 0, ns }, 0) + 1; }
long nap(long ns) { return NAME(ns) + 1; }
EOF
	cat >host.c <<'EOF'
#include <dlfcn.h>
#include <stdio.h>
int main(int count, char **paths) {
	for (int i = 1; i < count; i++) {
		void *library = dlopen(paths[i], RTLD_NOW);
		long (*nap)(long) = dlsym(library, "nap");
		printf("%p\n", nap);
		for (int round = 0; round < 3000; round++)
			nap(round / 500 % 2 ? 300000 : 30000);
		dlclose(library);
	}
}
EOF
	cc -O1 -fno-omit-frame-pointer -shared -fPIC -DNAME=first_nap -o first.so nap.c
	cc -O1 -fno-omit-frame-pointer -shared -fPIC -DNAME=other_nap -o other.so nap.c
	cc -O1 -fno-omit-frame-pointer -o host host.c
	run krec -o naps.krec -e sched -c -- ./host ./first.so ./other.so
	assert_eq "$(sort -u "$STDOUT" | wc -l)" 1
	run kanalyze dump naps.krec
	assert_eq "$(grep -Eo '(first|other)_nap;' "$STDOUT" | uniq | tr -d '\n')" 'first_nap;other_nap;'
	assert_between "$(grep -c 'first_nap;' "$STDOUT")" 1000 3500
	assert_near "$(grep -c 'other_nap;' "$STDOUT")" "$(grep -c 'first_nap;' "$STDOUT")" 15
}

test_a_binary_replaced_while_it_runs() {
	build_twins
	./a chain 60000 &
	local pid=$!
	wait_until grep -q "$PWD/a" "/proc/$pid/maps"
	mv b a
	run krec -o s.krec -e cpu -F 999 -p "$pid" -d 500ms
	run kanalyze folded s.krec --user
	assert_share "$CHAIN" 95 100
}

test_a_binary_overwritten_between_runs_is_never_misnamed() {
	build_twins
	sample bash -c 'for i in 1 2 3 4 5; do
		cat a >x; chmod +x x; ./x chain 30; cat b >x; ./x recurse 30 1
		rm x; cp a x; ./x chain 30; rm x; cp b x; ./x recurse 30 1
	done'
	refute_stdout 'recurse;outer|main;OUTER'
	assert_stdout 'main;outer;middle'
	assert_stdout 'recurse;OUTER;MIDDLE'
}

test_another_file_at_the_same_path_in_a_mount_namespace() {
	build_twins
	sample unshare -m bash -c 'mount --bind b a; ./a chain 300'
	assert_share '^a;.*;OUTER;MIDDLE' 95 100 '^a;'
}

test_a_container_whose_files_are_gone() {
	build_shapes program -static
	mkdir root
	sample unshare -m bash -c 'mount -t tmpfs none root; cp program root/inside
		chroot root /inside chain 200'
	assert_share "^inside;_start;.*$CHAIN" 95 100 '^inside;'
}

test_a_recorder_in_a_pid_namespace_with_the_outer_proc() {
	run unshare -pf krec -o s.krec -e cpu -F 999 -c -- shapes chain 300
	run kanalyze folded s.krec --user
	assert_share "^shapes;_start;.*$CHAIN" 95 100
}

test_a_stripped_function_does_not_borrow_its_neighbours_name() {
	build_shapes program -rdynamic -s
	sample ./program chain 300
	assert_share ';main;program\+0x[0-9a-f]+;program\+0x[0-9a-f]+(;program\+0x[0-9a-f]+)?$' 95 100
	# Each function is one frame, whichever of its instructions was running.
	assert_eq "$(grep -Ec ';main(;program\+0x[0-9a-f]+){2,3} ' "$STDOUT")" 2
}

test_the_vdso_has_names() {
	sample shapes clock 300
	assert_share ';run_clock;clock_gettime;(__vdso_|__kernel_)?clock_gettime' 60 100
}

# The program points a stub at itself, and so spins there until the alarm.
test_stubs_are_named_after_what_they_call() {
	local flags
	for flags in '' '-fcf-protection -Wl,-z,ibtplt' '-fuse-ld=lld'; do
		# shellcheck disable=SC2086
		cc -fno-pie -no-pie -Wl,-z,norelro $flags -o program -x c - <<<'#define _GNU_SOURCE
			#include <dlfcn.h>
			#include <sys/time.h>
			#include <unistd.h>
			extern void *table[] __asm__("_DYNAMIC");
			int main(void) {
				void **slot = table, *real = dlsym(RTLD_NEXT, "getppid");
				for (getppid(); *slot != real;) slot++;
				*slot = getppid;
				setitimer(ITIMER_VIRTUAL, &(struct itimerval){ { 0 }, { 0, 100000 } }, 0);
				return getppid();
			}'
		sample bash -c './program; true'
		assert_share ';main;getppid@plt$' 100 100 'getppid@plt$'
		assert_share 'getppid@plt$' 95 100 '@plt$'
	done
}

test_jit_code_is_named_by_its_own_map_only() {
	sample shapes jit 300
	rm "$(<printed)"
	assert_share '^shapes;_start;.*;run_jit;JS:\*count down app.js:1$' 90 100

	sample unshare -mpf bash -c "cp '$(command -v shapes)' /dev/shm/shapes.$$
		mount -t tmpfs none /tmp; mv /dev/shm/shapes.$$ /tmp/shapes; /tmp/shapes jit 600"
	assert_share ';JS:\*count down app.js:1$' 90 100 '^shapes;'
}

test_a_fifo_in_place_of_a_jit_map_holds_nothing_up() {
	build_shapes program -Dfopen=fopen_null -x c - <<<'#undef fopen
		#include <stdio.h>
		#include <sys/stat.h>
		FILE *fopen_null(const char *path, const char *mode)
		{
			return mkfifo(path, 0600) ? NULL : fopen("/dev/null", mode);
		}'
	sample ./program jit 300
	rm "$(<printed)"
	assert_share ';run_jit;\[unknown\]$' 90 100
}

test_cplusplus_is_demangled() {
	c++ -O1 -fno-inline -o program -x c++ - <<<'#include <ctime>
		template <class F> void repeat(F work) { while (clock() < 300000) work(); }
		int main() { repeat([] { for (volatile int i = 0; i < 1000000; i = i + 1); }); }'
	sample ./program
	assert_share ';main;void repeat<main::[{]lambda[(][)]#1[}]>.*::operator[(][)][(][)] const$' 90 100
}

test_a_return_probe_does_not_hide_its_caller() {
	build_shapes program
	run krec -o s.krec -e cpu -F 999 -f ./program:middle --depth 0 -c -- ./program chain 400
	run kanalyze folded s.krec --user
	assert_share "^program;_start;.*$CHAIN" 95 100 ';leaf$'
}

test_waits_have_whole_stacks() {
	run krec -o s.krec -e sched -c -- shapes nap 2 100
	run kanalyze folded s.krec -k offcpu --user --value count
	assert_between "$(weight_of '^shapes;_start;.*;first_nap;nap;usleep')" 90 100
	assert_between "$(weight_of '^shapes;_start;.*;second_nap;nap;usleep')" 90 100
}

test_a_long_wait_after_many_short_ones_has_its_own_whole_stack() {
	run krec -o s.krec -e sched -c -- shapes doze 2000
	run kanalyze folded s.krec -k offcpu --user
	assert_between "$(weight_of '^shapes;_start;.*;second_nap;nap;usleep')" 1.9e9 4e9
}

test_waits_from_one_place_each_have_their_own_kernel_frames() {
	run krec -o s.krec -e sched -c -- handoff 20000
	assert_handoffs s.krec
}

test_wakers_from_one_place_each_have_their_own_kernel_frames() {
	wakers_record
	assert_wakers_are_recognized
}

test_a_thread_found_asleep_has_a_whole_stack() {
	shapes nap 60000 1 &
	wait_until grep -q nanosleep "/proc/$!/wchan"
	run krec -o s.krec -e sched -p $! -d 300ms
	run kanalyze folded s.krec -k offcpu --idle --user
	assert_stdout '^shapes;_start;.*;first_nap;nap;usleep'
}

test_stack_memory_never_reaches_the_capture() {
	cc -O1 -o program -x c - <<<'#include <time.h>
		int main(void) {
			volatile char secret[4096];
			for (int i = 0; i < 4096; i++) secret[i] = "hunter2!"[i % 8];
			while (clock() < 200000) for (volatile int i = 0; i < 100000; i++);
			return !secret[0];
		}'
	sample ./program
	assert_share '^program;_start;.*;main' 90 100
	run kanalyze dump s.krec
	refute_stdout 'hunter2|68756e746572|7265746e7568|2392100932734514536'
}

# The limit on descriptors also makes krec follow mappings by CPU, and reopen files as it goes.
test_many_files_and_few_descriptors() {
	local i
	for ((i = 0; i < 150; i++)); do
		cp "$(command -v shapes)" "copy$i"
	done
	ulimit -n 128
	# shellcheck disable=SC2016
	sample bash -c 'for copy in copy*; do "./$copy" chain 10; done'
	assert_share "^copy[0-9]+;_start;.*$CHAIN" 85 100 '^copy'
	refute_stdout 'copy[0-9]+\+0x'
}

# While krec is stopped, the records of mappings overflow, and then the process becomes another.
test_lost_mappings_give_no_wrong_names() {
	build_twins
	cc -x c -o flood - <<<'#include <sys/mman.h>
		#include <unistd.h>
		int main(int count, char **words) {
			for (int i = 0; i < 100000; i++)
				munmap(mmap(0, 1, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1);
			return count < 2 || execv(words[1], words + 1);
		}'
	# shellcheck disable=SC2016
	run krec -o s.krec -e cpu -F 499 -c -- bash -c 'kill -STOP $PPID
		./a spawn 50 ./flood ./b chain 100; kill -CONT $PPID; sleep 0.5; ./b chain 200'
	assert_stderr 'fell behind the changes to memory mappings'
	run kanalyze folded s.krec --user
	refute_stdout '^b;.*(leaf|middle|flood)|^a;.*(LEAF|MIDDLE)'
	assert_stdout '^b;_start;.*;OUTER;MIDDLE'
	run kanalyze info s.krec
	assert_stdout 'mappings were lost'
}

test_a_set_user_id_program_is_followed() {
	build_twins
	chown 65534 b
	chmod u+s b
	sample ./a spawn 100 ./b chain 1500
	refute_stdout '^b;.*(leaf|middle)'
	assert_share '^b;_start;.*;OUTER;MIDDLE' 50 100 '^b;'
}

test_a_killed_recorder_leaves_named_stacks() {
	build_shapes program
	./program chain 60000 &
	local pid=$!
	krec -o s.krec -e cpu -F 999 -p "$pid" &
	wait_until bash -c 'kanalyze folded s.krec 2>/dev/null | grep -qE "leaf [0-9]{3}"'
	kill -KILL $! "$pid"
	rm program
	assert_exit 3 kanalyze folded s.krec --user
	assert_share "^program;_start;.*$CHAIN" 95 100
}
