# Names the missing packages before a compiler can stumble over them.

PACKAGES = CC='$(CC) $(CPPFLAGS)' CLANG='$(CLANG)' scripts/packages

GROUPS_all := analyzer recorder
GROUPS_krec := analyzer recorder
GROUPS_kanalyze := analyzer
GROUPS_unit-tests := analyzer test
GROUPS_test-programs := analyzer recorder test
GROUPS_lint := analyzer recorder test lint

NEEDED_GROUPS := $(foreach goal,$(or $(MAKECMDGOALS),all),$(GROUPS_$(notdir $(goal))))
MISSING_PACKAGES := $(if $(strip $(NEEDED_GROUPS)),$(shell $(PACKAGES) missing $(NEEDED_GROUPS)))
ifneq ($(MISSING_PACKAGES),)
$(error Packages are missing. On Debian or Ubuntu: sudo apt-get install $(MISSING_PACKAGES))
endif
