# Stacks on stock kernels: whole-machine recordings, modules, BPF programs, probes and guests.

# shellcheck source=tests/lib/stacks.sh
source "$ROOT/tests/lib/stacks.sh"

record_machine() {
	cp "$(command -v shapes)" early
	./early nap 600000 1 &
	local early=$!
	defer kill "$early"
	wait_until grep -q nanosleep "/proc/$early/wchan"
	rm early
	# shellcheck disable=SC2016
	krec -o machine.krec -e cpu,sched -F 499 -- bash -c '
		shapes chain 300; shapes clock 900; shapes signal 300; shapes nap 5 10; shapes doze 1000
		for ((i = 0; i < 5; i++)); do shapes recurse 40 2; done'
}

test_samples_are_whole() {
	run kanalyze folded machine.krec --user
	assert_share '^shapes;_start;.*;main;outer(;middle|;clock_gettime|$)' 95 100 ';main;outer|truncated];(middle|leaf)'
	assert_share '^shapes;_start;.*;handler;outer' 95 100 ';handler'
	assert_share '^shapes;_start;.*;recurse;recurse;outer' 95 100 ';recurse'
	assert_share ';clock_gettime;(__vdso_)?clock_gettime' 99 100 ';run_clock;clock_gettime;'
}

test_waits_are_whole() {
	run kanalyze folded machine.krec -k offcpu --user --idle
	assert_between "$(weight_of '^shapes;_start;.*;first_nap;nap;usleep')" 45e6 1e10
	assert_between "$(weight_of '^shapes;_start;.*;second_nap;nap;usleep')" 1e9 1e10
	assert_stdout '^early;_start;.*;first_nap;nap;usleep'
}

test_a_threads_spans_add_up_to_its_lifetime() {
	run kanalyze list machine.krec -k oncpu,runq,offcpu --json
	assert_jsonl '[group_by(.tid)[] |
		(map(.time_ns + .duration_ns) | max) - (map(.time_ns) | min) - (map(.duration_ns) | add)]
		| [length > 15, unique]' '[true,[0]]'
}

# The build machine's kernel may not run 32-bit programs.
record_runtimes() {
	krec -o narrow.krec -c -e cpu -F 499 -- shapes32 chain 300
	# Under an emulator, krec takes seconds to read the interpreter, which the first sleep gives it.
	krec -o python.krec -c -e cpu,sched -F 99 -- /usr/bin/python3 -IS "$ROOT/tests/lib/programs/busy.py" 3 again
}

test_a_32_bit_program_without_frame_pointers() {
	run kanalyze folded narrow.krec --user
	assert_share '^shapes32;_start;.*;main;outer;middle' 95 100 'middle|leaf'
}

test_python_has_its_own_frames() {
	run kanalyze list python.krec -k offcpu --filter 'stack has "*nanosleep*"' --json
	run kanalyze folded python.krec --user --time "$(jsonl '.[0] | .time_ns + .duration_ns')ns,"
	assert_share ';work \(busy.py:[0-9]+\);.*;größe ' 90 100 fibonacci
	assert_share 'busy.py' 70 100
	run kanalyze folded python.krec --user -k offcpu
	assert_stdout ';nap \(busy.py:[0-9]+\);'
}

record_handoffs() {
	krec -o handoff.krec -c -e sched -- handoff 5000
	wakers_record
}

test_waits_from_one_place_each_have_their_own_kernel_frames() {
	assert_handoffs handoff.krec
}

test_wakers_from_one_place_each_have_their_own_kernel_frames() {
	assert_wakers_are_recognized
}

# The module and the program both arrive after the recording has started.
# On PREEMPT_RT, KVM wants a constant TSC, which the emulated CPU lacks.
can_run_guests() { [[ $KERNEL != *-rt ]]; }

record_kernel_code() {
	defer rmmod zram
	local guest=true
	if can_run_guests; then
		defer modprobe -r kvm_amd
		modprobe kvm_amd
		guest='vcpu 600'
	fi
	# shellcheck disable=SC2016
	krec -o code.krec -c -e cpu -F 499 -- bash -c 'modprobe zram; echo 32M >/sys/block/zram0/disksize
		dd if=/dev/urandom of=/dev/zram0 bs=1M count=8 oflag=direct status=none
		$0; bpfspin 600' "$guest"
}

test_modules_have_names() {
	run kanalyze top code.krec --by object,function --json
	assert_json 'any(.rows[]; .object == "zram" and .function == "zram_submit_bio")'
	run kanalyze folded code.krec --kernel
	refute_stdout '__submit_bio;\[kernel\]'
	run kanalyze info code.krec --json
	assert_json '[.unnamed_binaries[] | select(.path | test("^(vmlinux|zram|kvm)"))]' '[]'
}

test_a_bpf_program_that_comes_and_goes_has_its_name() {
	run kanalyze folded code.krec --kernel
	assert_share ';bpf_test_run;(.*;)?[^;]*spin_here' 60 100 ';bpf_test_run'
}

# Enough samples that some fall in an interrupt that stopped a probe.
record_under_probes() {
	krec -o probed.krec -c -e cpu -F 2999 -f do_msgrcv -f do_msgsnd --depth 0 -- msgq --for 3000
}

# The security hooks bpf_lsm_* are the kernel's own. A trampoline that is stopped before it has made
# its frame hides its caller, and stays the unnamed [kernel] code that was running.
test_probes_are_not_among_the_callers() {
	run kanalyze folded probed.krec --kernel
	assert_share ';do_syscall_64;([^;]*sys_[a-z]*;)*do_msgrcv(;|$)' 99 100 ';do_msgrcv'
	sed -i -E 's/;bpf_lsm_/;lsm_/g; s/;\[kernel\][^;]*;asm_/;asm_/' "$STDOUT"
	refute_stdout '(bpf_[^;]*|trampoline[^;]*|\[kernel\][^;]*|krec probe\]|do_msgrcv;do_msgrcv);'
}

record_hung_disk() {
	modprobe -a dm_mod ext4
	dmsetup create --noudevsync hung --table '0 65536 linear /dev/vda 0'
	defer dmsetup remove --noudevsync --retry hung
	dmsetup mknodes hung
	mkfs.ext4 -q /dev/mapper/hung
	mkdir /tmp/hung
	mount /dev/mapper/hung /tmp/hung
	defer umount /tmp/hung
	cp "$(command -v shapes)" /tmp/hung/stuck
	sync
	/tmp/hung/stuck nap 600000 1 &
	local stuck=$!
	defer eval "kill $stuck; wait $stuck || true"
	wait_until grep -q nanosleep "/proc/$stuck/wchan"
	dd if=/tmp/hung/stuck iflag=nocache count=0 status=none
	dmsetup suspend --noudevsync --nolockfs hung
	defer dmsetup resume --noudevsync hung
	krec -o hung.krec -e cpu,sched -F 499 -p "$stuck" -c -- shapes chain 200 2>hung.log
}

test_a_hung_disk_costs_only_the_names_on_it() {
	assert grep -q 'hung/stuck.*lack names' hung.log
	run kanalyze folded hung.krec --user
	assert_share '^shapes;_start;.*;outer;middle' 95 100 'middle|leaf'
}

record_hidden_kernel() {
	defer sysctl -q "kernel.kptr_restrict=$(sysctl -n kernel.kptr_restrict)"
	sysctl -q kernel.kptr_restrict=2
	krec -o hidden.krec -c -e cpu -F 499 -- msgq 20000 2>hidden.log
}

test_hidden_kernel_addresses_give_one_warning_and_no_names() {
	assert_eq "$(grep -c kptr_restrict hidden.log)" 1
	run kanalyze folded hidden.krec --kernel --by stack
	assert_share '^(\[|vmlinux\+0x)' 100 100
	run kanalyze folded hidden.krec --user
	assert_share '^msgq;_start;.*;main' 95 100 'msg(snd|rcv)'
}

test_samples_in_a_guest_are_marked() {
	run kanalyze folded code.krec
	can_run_guests || { refute_stdout '\[guest\]' && return; }
	assert_between "$(weight_of '^vcpu;_start;.*;main;ioctl;(.*;)?\[guest\]$')" 20 1000
	assert_share '^vcpu;' 100 100 'guest]'
}
