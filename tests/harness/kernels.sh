# Finds kernel packages and unpacks them into a cache. Nothing is installed.

ARCH=$(dpkg --print-architecture)
KERNEL_CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/krec/kernels
# What a guest needs before it can see the host's files.
BOOT_MODULES=(virtio_pci virtio_blk 9pnet_virtio 9p overlay)
# Where Debian 12 gets the kernels that it does not package itself.
NEWER_SUITE=trixie-backports OLDER_SUITE=bullseye

os_release() {
	sed -n "s/^$1=//p" /etc/os-release | tr -d '"'
}

# The packages that follow each of this release's kernel series.
kernel_metapackages() {
	if [[ $(os_release ID) == ubuntu || $(os_release ID_LIKE) == *ubuntu* ]]; then
		echo linux-image-generic "linux-image-generic-hwe-$(os_release VERSION_ID)"
	else
		echo "linux-image-$ARCH" "linux-image-6.12-$ARCH"
	fi
}

is_debian_12() {
	[[ $(os_release ID) == debian && $(os_release VERSION_ID) == 12 ]]
}

# Sets APT to the options that reach Debian's suite $1, on the mirror that this machine uses. The
# lists are kept in the cache, so the machine's own apt learns nothing of it.
suite_reach() {
	local state=$KERNEL_CACHE/apt/$1 mirror
	APT=(-o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=/dev/null
		-o "Dir::State::Lists=$state/lists" -o "Dir::Cache=$state/cache" -o Acquire::Languages=none
		-o "APT::Sandbox::User=$(id -un)")
	mkdir -p "$state"/{lists,cache/archives}/partial
	(
		flock 9
		[[ -z $(find "$state" -maxdepth 1 -name updated -mtime -1) ]] || exit 0
		# shellcheck disable=SC2016 # apt fills these in.
		mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Codename: bookworm' | head -n 1)
		[[ -n $mirror ]] || die "apt knows no Debian mirror; run apt-get update"
		echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $1 main" >"$state/sources.list"
		apt-get "${APT[@]}" -qq --error-on=any update >&2 || die "cannot read the packages of $1"
		touch "$state/updated"
	) 9>"$state/lock"
}

# The image and module packages behind package $1.
kernel_packages() {
	apt-cache "${APT[@]}" depends --important --recurse "$1" 2>/dev/null |
		grep -E '^linux-(base|binary|image|modules|modules-extra)-[0-9]+\.[0-9]+\.' | grep -v unsigned | sort -u
}

series_of_packages() {
	grep -oE '[0-9]+\.[0-9]+' <<<"$1" | sed -n 1p
}

# This release's own, oldest first. Debian 12's are fixed, so that a missing one is a failure and
# not a shorter list.
kernel_series() {
	local metapackage APT=()
	if is_debian_12; then
		printf '%s\n' 6.1 6.12
		return
	fi
	for metapackage in $(kernel_metapackages); do
		series_of_packages "$(kernel_packages "$metapackage")" || true
	done | sort -uV
}

# Those and, on Debian 12, the kernels that preempt, up to the newest that Debian has.
kernel_names() {
	local APT
	kernel_series
	is_debian_12 || return 0
	suite_reach "$NEWER_SUITE"
	printf '%s\n' 6.12-full 6.12-rt 6.18
	series_of_packages "$(kernel_packages "linux-image-$ARCH")"
}

# Sets APT, and PACKAGES to those that hold kernel $1, such as 6.12 or 6.12-rt.
kernel_find() {
	local series=${1%-rt} flavour=$ARCH package candidates
	APT=() candidates=$(kernel_metapackages)
	if is_debian_12; then
		[[ $1 != *-rt ]] || flavour=rt-$ARCH
		case $series in
		6.1 | 6.12) ;;
		5.10) suite_reach "$OLDER_SUITE" ;;
		*) suite_reach "$NEWER_SUITE" ;;
		esac
		candidates=$(apt-cache "${APT[@]}" pkgnames "linux-image-$series." |
			grep -E "[0-9]-$flavour\$" | sort -rV) || true
	fi
	for package in $candidates; do
		mapfile -t PACKAGES < <(kernel_packages "$package")
		[[ $(series_of_packages "${PACKAGES[*]}") != "$series" ]] || return 0
	done
	die "apt knows no $1 kernel; run apt-get update, or choose one from --list"
}

# Unpacks kernel $1 into the current folder, with a static shell for the initramfs.
kernel_download() {
	local APT PACKAGES archive
	kernel_find "$1"
	echo "guest: downloading ${PACKAGES[*]} into $KERNEL_CACHE" >&2
	{ apt-get "${APT[@]}" -qq download "${PACKAGES[@]}" && apt-get -qq download busybox-static; } 2>download.log ||
		die "the download failed; run apt-get update. $(<download.log)"
	for archive in ./*.deb; do
		dpkg-deb -x "$archive" files
	done
	mkdir lib
	mv "$(find files -type f -name 'vmlinuz*' -print -quit)" vmlinuz
	mv "$(find files -type f -path '*/bin/busybox' -print -quit)" busybox
	mv "$(find files -type d -path '*/lib/modules' -print -quit)" lib/
	rm -r files download.log ./*.deb
	depmod -b "$PWD" "$(ls lib/modules)"
}

# Writes to stdout an initramfs for the kernel in folder $1, built in the current folder.
initramfs_build() {
	local verb module name
	mkdir bin modules
	cp "$1/busybox" bin/
	install -m 755 "$HARNESS/guest-init" init
	modprobe -a -C /dev/null -d "$1" -S "$(ls "$1/lib/modules")" --show-depends \
		"${BOOT_MODULES[@]}" | while read -r verb module; do
		name=${module##*/}
		name=${name%%.*}
		[[ $verb == insmod && ! -e modules/$name ]] || continue
		case $module in
		*.xz) xz -dc ;;
		*.zst) zstd -dc ;;
		*) cat ;;
		esac <"$module" >"modules/$name"
		echo "$name" >>modules/order
	done
	find . | cpio -o -H newc -R 0:0 --quiet
}

# Sets KERNEL_DIR and INITRAMFS for kernel $1. Each is made aside under a lock and then renamed, so
# neither a second copy of this script nor an interrupted one can leave half of it.
kernel_prepare() {
	KERNEL_DIR=$KERNEL_CACHE/$ARCH-$1
	INITRAMFS=$KERNEL_DIR/initramfs-$(cat "$HARNESS"/{guest-init,kernels.sh} | cksum | tr ' ' -)
	[[ ! -f $INITRAMFS ]] || return 0
	mkdir -p "$KERNEL_CACHE"
	(
		flock 9
		local aside=$KERNEL_DIR.partial
		rm -rf "$aside"
		mkdir -p "$aside"/{kernel,initramfs}
		if [[ ! -d $KERNEL_DIR ]]; then
			cd "$aside/kernel" || exit
			kernel_download "$1"
			mv "$aside/kernel" "$KERNEL_DIR"
		fi
		if [[ ! -f $INITRAMFS ]]; then
			cd "$aside/initramfs" || exit
			initramfs_build "$KERNEL_DIR" >"$aside/archive"
			mv "$aside/archive" "$INITRAMFS"
		fi
		rm -r "$aside"
	) 9>"$KERNEL_DIR.lock"
}
