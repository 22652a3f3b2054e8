# `make arm64` cross-builds into build/arm64 with clang; `make test-arm64` records with that.

.PHONY: arm64 test-arm64
arm64:
	@$(PACKAGES) install analyzer recorder arm64
	@sysroot=$$(tests/arm64/sysroot) && $(MAKE) $(SUBMAKE_FLAGS) BUILD=$(BUILD)/arm64 \
		CC="$(CLANG) --target=aarch64-linux-gnu --sysroot=$$sysroot -fuse-ld=lld -Qunused-arguments" \
		CLANG="$(CLANG) -idirafter $$sysroot/usr/include/aarch64-linux-gnu" PACKAGES=true krec workloads

test-arm64: arm64 kanalyze
	tests/arm64/run $(BUILD)
