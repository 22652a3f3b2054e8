# `make bench [ROWS='syscall_cost startup'] [ROUNDS=3]`. docs/performance.md describes it.

.PHONY: bench
bench:
	@$(PACKAGES) install analyzer recorder test guest scenarios bench
	@$(MAKE) $(SUBMAKE_FLAGS) all workloads tools
	BUILD=$(abspath $(BUILD)) bench/run $(ROWS)
