# Finds this release's kernel packages and unpacks them into a cache. Nothing is installed.

ARCH=$(dpkg --print-architecture)
KERNEL_CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/krec/kernels
# What a guest needs before it can see the host's files.
BOOT_MODULES=(virtio_pci virtio_blk 9pnet_virtio 9p overlay)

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

# The image and module packages behind metapackage $1.
kernel_packages() {
	apt-cache depends --important --recurse "$1" 2>/dev/null |
		grep -E '^linux-(image|binary|modules|modules-extra)-[0-9]+\.[0-9]+\.' | sort -u
}

series_of_packages() {
	grep -oE '[0-9]+\.[0-9]+' <<<"$1" | sed -n 1p
}

# Oldest first. Debian 12's are fixed, so that a missing one is a failure and not a shorter list.
kernel_series() {
	local metapackage
	if [[ $(os_release ID) == debian && $(os_release VERSION_ID) == 12 ]]; then
		printf '%s\n' 6.1 6.12
		return
	fi
	for metapackage in $(kernel_metapackages); do
		series_of_packages "$(kernel_packages "$metapackage")" || true
	done | sort -uV
}

# Unpacks series $1 into the current folder, with a static shell for the initramfs.
kernel_download() {
	local metapackage packages archive
	for metapackage in $(kernel_metapackages) ''; do
		[[ -n $metapackage ]] ||
			die "apt knows no $1 kernel; run apt-get update, or choose one from --list"
		mapfile -t packages < <(kernel_packages "$metapackage")
		[[ $(series_of_packages "${packages[*]}") != "$1" ]] || break
	done
	echo "guest: downloading ${packages[*]} into $KERNEL_CACHE" >&2
	apt-get -qq download "${packages[@]}" busybox-static 2>download.log ||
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

# Sets KERNEL_DIR and INITRAMFS for series $1. Each is made aside under a lock and then renamed, so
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
