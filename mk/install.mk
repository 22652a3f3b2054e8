# Installing, the static recorder and the Debian packages; see docs/install.md.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
ZSH_COMPLETION_DIR ?= $(DATADIR)/zsh/site-functions
SYSTEMD_UNIT_DIR ?= $(PREFIX)/lib/systemd/system
INSTALL ?= install

# The packages that these targets need; see packages.mk.
GROUPS_install := analyzer recorder
GROUPS_install-krec := analyzer recorder
GROUPS_install-kanalyze := analyzer
GROUPS_static := analyzer recorder static
GROUPS_deb := analyzer recorder deb

.PHONY: install install-krec install-kanalyze uninstall static deb test-packaging
install: install-krec install-kanalyze
static: $(BUILD)/static/krec

# Where program $(1) and what it generates go.
installed_program = "$(DESTDIR)$(BINDIR)/$(1)"
installed_man = "$(DESTDIR)$(DATADIR)/man/man1/$(1).1"
installed_bash = "$(DESTDIR)$(DATADIR)/bash-completion/completions/$(1)"
installed_zsh = "$(DESTDIR)$(ZSH_COMPLETION_DIR)/_$(1)"
INSTALLED_UNIT = "$(DESTDIR)$(SYSTEMD_UNIT_DIR)/krec-boot.service"
INSTALLED_DOCS = "$(DESTDIR)$(DATADIR)/doc/kanalyze"

# Nothing is written in the checkout, where `sudo make install` would leave root's files.
install_text = text=$$($(1)) && printf '%s\n' "$$text" | $(INSTALL) -D -m 644 /dev/stdin $(2)

define install_program
$(INSTALL) -D -m 755 $(BUILD)/$(1) $(call installed_program,$(1))
$(call install_text,$(BUILD)/$(1) --generate man,$(call installed_man,$(1)))
$(call install_text,$(BUILD)/$(1) --generate bash,$(call installed_bash,$(1)))
$(call install_text,$(BUILD)/$(1) --generate zsh,$(call installed_zsh,$(1)))
endef

install-krec: $(BUILD)/krec
	$(call install_program,krec)
	$(call install_text,sed 's|@BINDIR@|$(BINDIR)|' packaging/krec-boot.service.in,$(INSTALLED_UNIT))

install-kanalyze: $(BUILD)/kanalyze
	$(call install_program,kanalyze)
	for file in README.md $$(find docs spec -type f); do \
		$(INSTALL) -D -m 644 $$file $(INSTALLED_DOCS)/$$file || exit; \
	done

uninstall:
	rm -f $(INSTALLED_UNIT) $(foreach program,krec kanalyze, \
		$(foreach part,program man bash zsh,$(call installed_$(part),$(program))))
	rm -rf $(INSTALLED_DOCS)

# libdw's archive needs the decompressors that its shared library would bring along. From an archive
# of our own, the linker leaves out what only kanalyze uses, such as debuginfod's client.
$(BUILD)/static/common.a: $(COMMON_OBJECTS)
	@mkdir -p $(@D)
	rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/static/krec: $(KREC_OBJECTS) $(BUILD)/static/common.a
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -static -o $@ $^ \
		-Wl,--start-group $(KREC_LIBS) -lbz2 -Wl,--end-group

deb: all
	MAKE='$(MAKE)' packaging/build-debs $(BUILD)

test-packaging:
	@$(PACKAGES) install analyzer recorder test static deb packaging
	tests/packaging/run
