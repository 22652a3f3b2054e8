# `make lint [FILES='files or folders']`. A stamp for each file and tool records that it passed.
# With TIDY_SINCE=COMMIT, clang-tidy reads only the C files that have changed since, or whose own
# header has. It reads all if git does not have that commit.

CLANG_FORMAT ?= clang-format
CLANG_TIDY ?= clang-tidy
SHELLCHECK ?= shellcheck
FLAKE8 ?= flake8
MYPY ?= mypy
FILES ?= $(wildcard .ci analyze base bench bpf filters fleet format model packaging record replay scripts symbols tests)

# Scripts are prerequisites here, and make's own rules would overwrite NAME with NAME.sh.
.SUFFIXES:

.PHONY: lint lint-files
lint:
	@$(MAKE) $(SUBMAKE_FLAGS) --keep-going --output-sync lint-files

ifneq ($(filter lint-files,$(MAKECMDGOALS)),)
$(foreach file,$(FILES),$(if $(wildcard $(file)),,$(error $(file) does not exist)))
LINT := $(BUILD)/lint
LINT_FILES := $(patsubst ./%,%,$(shell find $(FILES) -type f))
LINT_SCRIPTS := $(sort $(filter %.sh,$(LINT_FILES)) \
	$(shell grep -lIE '^\#!/.*[/ ](ba)?sh$$' /dev/null $(filter-out %.c %.h %.md,$(LINT_FILES))))
LINT_CHANGED := $(if $(TIDY_SINCE),$(shell git diff --name-only $(TIDY_SINCE) -- 2>/dev/null || echo %.c),%.c)
LINT_TIDIED := $(patsubst %,$(LINT)/%.tidy,$(filter $(LINT_CHANGED:.h=.c),$(filter %.c,$(LINT_FILES))))

lint-files: $(patsubst %,$(LINT)/%.format,$(filter %.c %.h,$(LINT_FILES))) \
	$(patsubst %,$(LINT)/%.shellcheck,$(LINT_SCRIPTS)) \
	$(patsubst %,$(LINT)/%.flake8,$(filter %.py,$(LINT_FILES))) $(LINT_TIDIED) \
	$(patsubst %,$(LINT)/%.mypy,$(filter fleet/%.py,$(LINT_FILES))) \
	$(if $(filter %.js,$(LINT_FILES)),$(LINT)/scripts)
	@scripts/check-includes
	@echo "lint: clean"

$(LINT)/%.format: % .clang-format
	@$(CLANG_FORMAT) --dry-run --Werror $<
	@mkdir -p $(@D) && touch $@

$(LINT)/%.shellcheck: % .shellcheckrc $(wildcard tests/harness/*.sh tests/lib/*.sh)
	@$(SHELLCHECK) $<
	@mkdir -p $(@D) && touch $@

$(LINT)/%.flake8: %
	@$(FLAKE8) --max-line-length 120 $<
	@mkdir -p $(@D) && touch $@

# `make test-fleet` checks it against PySpark's own types too.
$(LINT)/%.mypy: %
	@$(MYPY) --strict --ignore-missing-imports --no-error-summary --cache-dir $(LINT)/mypy $<
	@mkdir -p $(@D) && touch $@

node_modules/.package-lock.json: package-lock.json
	@npm ci --silent --ignore-scripts --no-audit --no-fund

$(LINT)/scripts: $(shell find analyze tests -name '*.js') eslint.config.js tsconfig.json node_modules/.package-lock.json
	@node_modules/.bin/eslint --max-warnings 0 analyze tests eslint.config.js
	@node_modules/.bin/tsc --checkJs -p tsconfig.json
	@mkdir -p $(@D) && touch $@

TIDY_FLAGS = $(LANGUAGE) $(WARNINGS) $(CPPFLAGS)
$(LINT)/bpf/%: TIDY_FLAGS = $(BPF_CFLAGS)

# Only the findings are shown: the analyzer's path to one can run to hundreds of lines.
$(LINT)/%.tidy: % .clang-tidy bpf/.clang-tidy | $(GENERATED_OBJECTS)
	@mkdir -p $(@D)
	@$(CLANG) $(TIDY_FLAGS) -w -MM -MP -MT $@ -MF $@.d $<
	@$(CLANG_TIDY) --quiet $< -- $(TIDY_FLAGS) >$@.log 2>&1 || \
		{ grep -A2 "error: " $@.log; echo "The details are in $@.log"; exit 1; }
	@touch $@

-include $(LINT_TIDIED:=.d)
endif
