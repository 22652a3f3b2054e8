# Cgroups of version 2, for steps in a guest.

# cgroup_make NAME [FILE VALUE]...
cgroup_make() {
	local folder=/sys/fs/cgroup/$1
	mountpoint -q /sys/fs/cgroup || mount -t cgroup2 none /sys/fs/cgroup
	echo '+io +memory' >/sys/fs/cgroup/cgroup.subtree_control
	mkdir "$folder"
	defer rmdir "$folder"
	for ((i = 2; i < $#; i += 2)); do
		echo "${*:i+1:1}" >"$folder/${!i}"
	done
}

# What goes in front of a command to run it in that cgroup: "${IN_CGROUP[@]}" NAME COMMAND...
# shellcheck disable=SC2016,SC2034
IN_CGROUP=(sh -c 'echo $$ >"/sys/fs/cgroup/$0/cgroup.procs" && exec "$@"')

filesystem_make() { # FOLDER
	modprobe ext4
	mkfs.ext4 -q -E lazy_itable_init=0,lazy_journal_init=0 -b 4096 /dev/vda 65536
	mkdir -p "$1"
	mount /dev/vda "$1"
	defer umount "$1"
}
