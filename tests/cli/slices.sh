# Replay on several threads, by capture and by slice, must give what one thread does.

# shellcheck source=tests/lib/captures.sh
source "$ROOT/tests/lib/captures.sh"

time_limit 400

# assert_threads_agree WORDS...: the output, the messages and the status.
assert_threads_agree() {
	local threads
	for threads in 0 3; do
		kanalyze "$@" -j $threads >"with$threads" 2>&1 || echo "status $?" >>"with$threads"
	done
	assert_eq "$(diff with0 with3 | cut -c -400 | head -n 6)" '' "the difference in: $*"
}

test_real_recordings_with_many_segments() {
	local file words
	for file in linux-6.1 linux-6.12-{events,paths,services,stalls}; do
		rechunk 60 <"$ROOT/tests/frozen/$file.krec" >"$file.krec"
		while read -ra words; do
			assert_threads_agree "${words[@]}" "$file.krec"
		done <<-'END'
			top -k cpu --by function,title --json
			top -k syscall,oncpu,offcpu,runq --by kind,name,comm,cgroup,title,partial --json
			top -k offcpu --idle --by reason,lock,waker,waker_tid,site,syscall,path,parent --json
			top -k irq,softirq,work,lock,exec --by kind,name,parent --interval 50ms --json
			top -k io --by device,op,comm --json
			top -k all --by kind,name --json
			latency -k call --by name,depth --json
			folded -k offcpu --waker --filter duration>10us
			folded -k call --value corrected
			stacktimes -f * -s 2 --json
		END
	done
}

test_a_folder_with_copies_and_damage() {
	mkdir all
	cp "$ROOT"/tests/frozen/*.krec all
	cp all/linux-6.1.krec all/linux-6.12-copy.krec
	cat all/linux-6.12.krec all/linux-6.12-paths.krec >all/joined.krec
	printf damage | dd of=all/linux-6.12-stalls.krec bs=1 seek=60000 conv=notrunc status=none
	head -c 50000 "$ROOT/tests/frozen/linux-6.12-arm64.krec" >all/linux-6.12-arm64.krec
	: >all/empty.krec
	assert_threads_agree top all -k all --by capture,kind,name --json
	assert_threads_agree top all -k syscall --by host,name --json
	assert_threads_agree folded all
	assert_threads_agree stacktimes all -f '*' --json
	assert_exit 3 kanalyze top all -k syscall -j 3
	assert_stderr 'linux-6.12-stalls.krec is damaged'
}

test_damage_in_any_slice() {
	local tenth
	mkbusy 2000 30 | rechunk 100 >whole.krec
	for tenth in 0 1 3 5 8 9; do
		cp whole.krec a.krec
		printf x | dd of=a.krec bs=1 seek=$((3000 + $(stat -c %s a.krec) * tenth / 10)) conv=notrunc status=none
		assert_threads_agree top a.krec -k syscall,offcpu,call --by kind,comm --json
		assert_eq "$(tail -n 1 with3)" 'status 3'
	done
}

# A segment carries the thread's new name and the call's entry, but not which came first.
test_a_span_keeps_its_first_name_across_every_slice() {
	{
		echo '1us task=1 syscall_enter call=0'
		echo '+1us task process=1 pid=100 tid=100 ppid=1 comm=renamed cgroup=/a'
		awk 'BEGIN { while (i++ < 2000) print "+1us task=2 syscall_enter call=2\n+1us syscall_exit" }'
		echo '+1us task=1 syscall_exit'
	} | capture a.krec syscalls --chunk-events 10 --segment-events 40
	run kanalyze top a.krec -k syscall --by comm -j 3 --json
	assert_json '[.rows[] | [.comm, .count]]' '[["alpha",1],["beta",2000]]'
}

test_losses_and_late_declarations_are_counted_once() {
	awk 'BEGIN {
		print "type novel size:u"
		while (i++ < 2000) {
			print "+1us task=2 syscall_enter call=2\n+1us syscall_exit"
			if (i % 100 == 0) print "+0 loss source=syscalls count=3 total=" 3 * i / 100
			if (i % 50 == 0) print "+0 novel size=1"
			if (i == 1500) print "+0 coverage source=later live=1"
		}
	}' | capture a.krec syscalls --chunk-events 10 --segment-events 40
	assert_threads_agree top a.krec -k syscall --json
	run kanalyze top a.krec -k syscall -j 3 --json
	assert_json '[.loss.events, .rows[0].count]' '[60,2000]'
	assert_stderr 'holds 40 events of types'
}
