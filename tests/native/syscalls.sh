# shellcheck shell=bash
# The source `syscalls`, and programs' arguments.

source "$ROOT/tests/lib/sources.sh"

test_odd_calls_are_named_and_whole() {
	assert_exit 7 krec -o odd.krec -c -e syscalls -- oddcalls
	cp "$STDOUT" abi
	assert_odd_calls odd.krec abi
}

# strace counts a call when it returns.
test_counts_and_errors_equal_those_of_strace() {
	local workload=(find "$ROOT/tests" "$ROOT/absent" -type f -size +1)
	krec -o find.krec -c -e syscalls -- "${workload[@]}" >/dev/null 2>&1 || true
	strace -c -o table -U name,calls,errors "${workload[@]}" >/dev/null 2>&1 || true
	awk '$2 ~ /^[0-9]+$/ && $1 != "total" { print $1, $2, $3 + 0 }' table | sort >expected
	run kanalyze top find.krec -k syscall --filter 'name != exit_group' --json
	json '.rows[] | "\(.name) \(.count) \(.errors)"' | sort >actual
	assert grep -q '^getdents64 ' actual
	assert_same actual expected
}

test_the_kernel_selects_by_name() {
	krec -o some.krec -c -e tasks --syscalls 'open*,read' -- cat /etc/passwd >/dev/null
	run kanalyze top some.krec -k syscall --json
	assert_json '.rows | map(.name) | sort' '["openat","read"]'
	run kanalyze top some.krec -k syscall
	assert_stdout 'kept only open\*,read'
	run kanalyze list some.krec -k syscall --filter 'path ~ "/etc/pass*"'
	assert_stdout 'openat\(dfd: CWD, filename: "/etc/passwd", flags: RDONLY\) = 3</etc/passwd>$'
	assert_exit 125 krec -o none.krec -c --syscalls opnat -- true
	assert_stderr "no system call matches 'opnat'.*openat"
}

test_the_kernel_filters_every_kind_by_its_call() {
	krec -o some.krec -c -e syscalls,files --filter 'syscall == read' -- cat /etc/passwd >/dev/null
	run kanalyze top some.krec -k syscall,file --by kind,name,syscall --json
	assert_json '.rows | map([.kind, .name, .syscall]) | sort' '[["file","read","read"],["syscall","read","read"]]'
}

test_spans_inside_a_call_have_its_name_path_and_id() {
	mkfifo pipe
	krec -o fifo.krec -c -e syscalls,sched,files -- sh -c '{ sleep 0.3; : >pipe; } & cat pipe; wait'
	run kanalyze list fifo.krec -k syscall,offcpu,file --filter 'path ~ "*pipe" && syscall == openat' --json
	# shellcheck disable=SC2016 # a variable of jq's
	assert_jsonl 'map(select(.kind == "syscall") | .id) as $calls | map(select(.kind != "syscall")) |
		(map(.kind) | unique) == ["file", "offcpu"] and all(.parent | IN($calls[]))'
}

is_sleeping() {
	grep -q nanosleep "/proc/$1/wchan"
}

test_calls_at_the_edges_are_partial() {
	mkfifo pipe
	sleep 100 &
	local sleeper=$!
	cat pipe &
	local reader=$!
	wait_until is_sleeping "$sleeper"
	wait_until grep -qE 'wait_for_partner|fifo_open' "/proc/$reader/wchan"
	krec -o edges.krec -p "$sleeper,$reader" -e syscalls -- sh -c ': >pipe; sleep 0.3'
	run kanalyze list edges.krec -k syscall --filter partial
	assert_stdout '>.* sleep .* clock_nanosleep\(which_clock: REALTIME, .*\) = \?$'
	assert_stdout '>.* cat .* openat\(dfd: CWD, filename: "pipe", flags: RDONLY\) = 3</.*/pipe>$'
}

test_a_stopped_recorder_counts_what_it_loses() {
	# shellcheck disable=SC2016 # for the inner shell
	krec -o lossy.krec -c -e tasks --syscalls getppid --buffer 256k -- \
		sh -c 'kill -STOP $PPID; oddcalls 50000; kill -CONT $PPID'
	run kanalyze top lossy.krec -k syscall --filter 'comm == oddcalls' --json
	assert_json '.loss.events > 0'
	# A call whose entry was lost makes no exit; task events are lost too.
	assert_between "$(json '.rows[0].count + .loss.events')" 50000 50020
}

# The workload lasts until its first call has been shown.
test_the_live_view_shows_a_call_while_recording() {
	# shellcheck disable=SC2094 # that is the point
	krec -o - -c -e tasks --syscalls chdir -- \
		sh -c "cd /usr; until grep -q chdir '$PWD/shown'; do sleep 0.1; done" |
		kanalyze list - -k syscall >shown
	assert grep -q 'chdir(filename: "/usr") = 0' shown
}

test_no_args_keeps_secrets_out() {
	sh -c 'sleep 100; :' hunter2 &
	krec -o open.krec -c -p $! -e tasks -- sh -c 'exit 3' swordfish || true
	run kanalyze list open.krec -k exec --json
	assert_jsonl 'map([.args, .status]) | sort' '[["sh -c exit 3 swordfish",3],["sh -c sleep 100; : hunter2",null]]'
	krec -o closed.krec -c -p $! -e syscalls --no-args -- sh -c 'exit 3' swordfish || true
	run kanalyze list closed.krec -k exec --json
	assert_jsonl 'map([.args, .status]) | sort' '[[null,null],[null,3]]'
	run kanalyze dump closed.krec
	assert_stdout 'command_line.*--no-args -- sh'
	refute_stdout 'hunter2|swordfish'
}

write_socket_script() {
	cat >sockets.py <<-'END'
		import fcntl, os, select, socket, termios
		server = socket.create_server(("127.0.0.1", 0))
		client = socket.create_connection(server.getsockname())
		served = server.accept()[0]
		client.setsockopt(socket.SOL_TCP, socket.TCP_NODELAY, 1)
		client.send(b"x")
		served.recv(1)
		six = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
		six.bind("named")
		six.sendmsg([b"x"], [], 0, "named")
		os.unlink("named")
		pipe = os.pipe()[0]
		fcntl.fcntl(pipe, fcntl.F_SETFL, os.O_NONBLOCK)
		fcntl.ioctl(pipe, termios.FIONREAD, b"1234")
		select.select([pipe], [], [], 0.015)
		files = [os.open(f"file{i}", os.O_CREAT | os.O_WRONLY) for i in range(20)]
		for i in list(range(20)) * 2:
		    os.write(files[i], b"x" * (i + 1))
		os.rename("file19", "moved")
		os.write(files[19], b"y")
		os.execv("/bin/true", ["true", "a b", 'c"d'])
	END
}

test_an_empty_path_means_the_descriptors_file() {
	echo text >mine
	run krec -c -e syscalls -- python3 -c 'import ctypes, os
for fd in os.open("mine", os.O_RDONLY), os.pipe()[0]:
    ctypes.CDLL(None).statx(fd, b"", 0x1000, 0, ctypes.create_string_buffer(256))'
	run kanalyze list capture.krec -k syscall --filter 'name == statx' --json
	assert_jsonl '.[-2:] | map([.path, .ret])' "[[\"$PWD/mine\",0],[null,0]]"
	run kanalyze top capture.krec -k syscall --by path -n 10000 --json
	assert_json '.rows | any(.path == "")' false
}

# Both watch the same run. strace writes what krec does as 3</path> and 4<TCP:[a->b]>.
test_descriptors_are_those_that_strace_shows() {
	write_socket_script
	run krec -o both.krec -c -e syscalls -- strace -yy -o traced -e trace=write,sendto,recvfrom,listen,setsockopt,ioctl,fcntl \
		/usr/bin/python3 -S sockets.py
	sed -nE 's/^([a-z]+)\(([0-9]+<[^,]*>), .*/\1 \2/p' traced | sed -E 's/<char [0-9:]+>>/>/' >expected
	run kanalyze list both.krec -k syscall --filter 'comm == python3 && name in (write, sendto, recvfrom, listen, setsockopt, ioctl, fcntl)' --json
	json '"\(.name) \(.args | capture("^fd: (?<fd>[^,]*),").fd)"' >actual
	assert grep -q '^sendto .*<TCP:\[127.0.0.1:[0-9]*->127.0.0.1:[0-9]*\]>' actual
	assert_same actual expected
}

# Each file's name says how many bytes go into it at a time. The thread goes round more files than it
# has slots, then round a few, and now and then takes two at once or gives a number to another file.
test_a_thread_with_many_descriptors_has_the_right_one_at_each_call() {
	cat >round.py <<'EOF'
import os, random
random.seed(1)
sizes = {os.open(f"size{size}", os.O_CREAT | os.O_RDWR): size for size in range(1, 21)}
zeros = os.open("/dev/zero", os.O_RDONLY)
for turn in range(20000):
    fd = list(sizes)[turn % (20 if turn // 1000 % 2 else 3)]
    if random.random() < 0.01:
        other = random.choice(list(sizes))
        os.dup2(other, fd)
        sizes[fd] = sizes[other]
    if random.random() < 0.01:
        os.sendfile(fd, zeros, None, sizes[fd])
    os.write(fd, bytes(sizes[fd]))
EOF
	run krec -o round.krec -c -e syscalls -- /usr/bin/python3 -S round.py
	run kanalyze list round.krec -k syscall --filter 'name in (write, sendfile)' --json
	json '"\(.name) \(.args) \(.ret)"' >calls
	assert_eq "$(grep -c '^write .*/size\([0-9]*\)>.* \1$' calls)" 20000
	assert_eq "$(grep -c '^sendfile.*/size\([0-9]*\)>.*</dev/zero>.* \1$' calls)" "$(grep -c ^sendfile calls)"
	assert grep -q ^sendfile calls
}

test_addresses_times_and_commands_have_names() {
	write_socket_script
	run krec -o calls.krec -c -e syscalls -- /usr/bin/python3 -S sockets.py
	run kanalyze list calls.krec -k syscall
	local port
	port=$(sed -nE 's/.* listen\(fd: [0-9]+<TCP:\[127.0.0.1:([0-9]+)\]>.*/\1/p' "$STDOUT")
	assert_stdout " connect\(.*: 127.0.0.1:$port, addrlen: 16\) = 0"
	assert_stdout " accept4\(.*: (127.0.0.1:[0-9]+), .* = [0-9]+<TCP:\[127.0.0.1:$port->\1\]>"
	assert_stdout 'level: SOL_TCP, optname: TCP_NODELAY, optval: \[1\]'
	assert_stdout 'sendmsg\(fd: [0-9]+<UNIX:\[[0-9]+,"named"\]>, msg: \{name: "named"\}'
	assert_stdout 'fcntl\(fd: [0-9]+<pipe:\[[0-9]+\]>, cmd: SETFL, arg: RDONLY\|NONBLOCK\)'
	assert_stdout 'cmd: FIONREAD'
	assert_stdout 'select.*: 0.015(000)+s'
	assert_stdout 'execve\(filename: "/bin/true", argv: \["true", "a b", "c\\"d"\]'
	run kanalyze top calls.krec -k syscall --filter 'name == write' --by path --json
	assert_json '.rows | map({ key: (.path | sub(".*/"; "")), value: .count }) | from_entries | [length, .file0, .file19, .moved]' '[21,2,2,1]'
}
