# Works with GNU make 4 and with BSD make, so it has no pattern rules and no conditionals.

PREFIX = /usr/local
BINDIR = $(PREFIX)/bin
MANDIR = $(PREFIX)/share/man
BASHDIR = $(PREFIX)/share/bash-completion/completions
ZSHDIR = $(PREFIX)/share/zsh/site-functions
FISHDIR = $(PREFIX)/share/fish/vendor_completions.d

BUILD = build
PROGRAM = rawio
MUSL_CC = musl-gcc
# What runs a binary that was built for another processor, such as qemu-aarch64.
EMULATOR =

# STRICT=1 turns these on.
WARNINGS_1 = -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wcast-qual -Wvla -Wundef -Wwrite-strings -Werror
# BSD make takes DESTDIR for a system root, and would hide the real headers with -nostdinc.
ALL_CFLAGS = -std=c11 -O2 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -Isrc $(WARNINGS_$(STRICT)) \
	$(CPPFLAGS:-nostdinc=) $(CFLAGS)

VERSION != sed -n 's/.*define RAWIO_VERSION "\(.*\)"/\1/p' src/result/document.h
SOURCES != find src -name '*.c' | sort
UNIT_NAMES != ls tests/unit | sed -n 's/[.]c$$//p'
SIMDISK_FILES != find tests/lab -name 'simdisk*.[ch]' | sort
SCRIPTS != test ! -d scripts || ls scripts

OBJECTS = $(SOURCES:%.c=$(BUILD)/%.o)
LIBRARY = $(BUILD)/librawio.a
UNITS = $(UNIT_NAMES:%=$(BUILD)/unit-%)
RAWIO = "$$(cd "$$(dirname '$(PROGRAM)')" && pwd)/$$(basename '$(PROGRAM)')"
TEST_ENV = RAWIO=$(RAWIO) RAWIO_BUILD="$$(cd '$(BUILD)' && pwd)"
COMPILE = $(CC) $(ALL_CFLAGS) -MMD -MP -MF $@.d -MT $@ -o $@
# Or each worker would look up the functions that it calls, some of them while it is timed.
BIND_NOW = -Wl,-z,now
LINK_WITH_LIBRARY = $(COMPILE) $(LDFLAGS)

# Only its .d file names the source and the headers of each of these.
COMPILED = $(OBJECTS) $(BUILD)/rawio.o $(UNITS) $(BUILD)/floor
WITHOUT_D_FILE != for file in $(COMPILED); do test -s $$file.d || echo $$file; done

# A stamp is named for a checksum of some settings, so that a change to them asks for a new one.
CHECKSUM = cksum | cut -d ' ' -f 1
COMPILE_SUM != printf '%s\n' $(CC) $(ALL_CFLAGS) $(BUILD) | $(CHECKSUM)
LINK_SUM != printf '%s\n' $(LDFLAGS) | $(CHECKSUM)
LIBRARY_SUM != printf '%s\n' $(AR) $(SOURCES) | $(CHECKSUM)
COMPILE_STAMP = $(BUILD)/compile-stamp.$(COMPILE_SUM)
LINK_STAMP = $(BUILD)/link-stamp.$(LINK_SUM)
LIBRARY_STAMP = $(BUILD)/library-stamp.$(LIBRARY_SUM)

.PHONY: all units tools test test-slow test-vm test-bsd test-release bench install install-bonnie \
	install-fio uninstall uninstall-bonnie uninstall-fio dist deb static clean always

all: $(PROGRAM)

$(COMPILE_STAMP) $(LINK_STAMP) $(LIBRARY_STAMP):
	@stamp=$@ && mkdir -p $(BUILD) && rm -f $${stamp%.*}.* && touch $@

always:

# BSD make needs a target here even when the list is empty.
$(WITHOUT_D_FILE) $(BUILD)/nothing: always

$(OBJECTS) $(BUILD)/rawio.o: $(COMPILE_STAMP)
	@mkdir -p $(@D) && rm -f $@
	$(COMPILE) -c $(@:$(BUILD)/%.o=%.c)

$(LIBRARY): $(OBJECTS) $(LIBRARY_STAMP)
	@rm -f $@ && $(AR) qcs $@ $(OBJECTS)

$(PROGRAM): $(BUILD)/rawio.o $(LIBRARY) $(LINK_STAMP)
	$(CC) $(CFLAGS) $(BIND_NOW) $(LDFLAGS) -o $@ $(BUILD)/rawio.o $(LIBRARY) -lm

# Tests and benchmarks

units: $(UNITS)

$(UNITS): $(LIBRARY) $(LINK_STAMP)
	@rm -f $@
	$(LINK_WITH_LIBRARY) $(@:$(BUILD)/unit-%=tests/unit/%.c) $(LIBRARY) -lm

$(BUILD)/floor: tests/bench/floor.c $(LIBRARY) $(LINK_STAMP)
	$(LINK_WITH_LIBRARY) tests/bench/floor.c $(LIBRARY) -lm

$(BUILD)/simdisk: $(SIMDISK_FILES) $(COMPILE_STAMP) $(LINK_STAMP)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ tests/lab/simdisk*.c \
		$$(pkg-config --cflags --libs fuse3) -pthread -lm

$(BUILD)/failcall: tests/faults/failcall.c $(COMPILE_STAMP) $(LINK_STAMP)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ tests/faults/failcall.c

# What this machine cannot build is left out, and the tests that need it skip.
tools:
	@! pkg-config --exists fuse3 2>/dev/null || $(MAKE) -s $(BUILD)/simdisk
	@test "$$(uname -sm)" != 'Linux x86_64' || $(MAKE) -s $(BUILD)/failcall

test: $(PROGRAM) units tools
	@$(TEST_ENV) tests/run unit smoke cli

test-slow: $(PROGRAM) tools
	@$(TEST_ENV) tests/run slow

test-vm: $(PROGRAM)
	@$(TEST_ENV) tests/run vm

test-bsd: $(PROGRAM)
	@CC='$(CC)' tests/bsd/build $(BUILD)
	@$(TEST_ENV) tests/run bsd

test-release: $(PROGRAM) tools
	@tests/release/build $(BUILD)/release
	@$(TEST_ENV) tests/run release

bench: $(PROGRAM) $(BUILD)/floor $(BUILD)/simdisk
	@$(TEST_ENV) PYTHONPATH=tests PATH="/usr/bin:$$PATH" python3 tests/bench/run.py

# Installing

install: $(PROGRAM)
	mkdir -p '$(DESTDIR)$(BINDIR)' '$(DESTDIR)$(MANDIR)/man8' '$(DESTDIR)$(BASHDIR)' \
		'$(DESTDIR)$(ZSHDIR)' '$(DESTDIR)$(FISHDIR)'
	install -m 755 $(PROGRAM) '$(DESTDIR)$(BINDIR)/rawio'
	install -m 644 man/*.8 '$(DESTDIR)$(MANDIR)/man8'
	set -e; for script in $(SCRIPTS); do \
		install -m 755 scripts/$$script '$(DESTDIR)$(BINDIR)'/$$script; \
	done
	$(EMULATOR) $(RAWIO) --completion bash >'$(DESTDIR)$(BASHDIR)/rawio'
	$(EMULATOR) $(RAWIO) --completion zsh >'$(DESTDIR)$(ZSHDIR)/_rawio'
	$(EMULATOR) $(RAWIO) --completion fish >'$(DESTDIR)$(FISHDIR)/rawio.fish'
	chmod 644 '$(DESTDIR)$(BASHDIR)/rawio' '$(DESTDIR)$(ZSHDIR)/_rawio' \
		'$(DESTDIR)$(FISHDIR)/rawio.fish'

LINKS_install-bonnie = bonnie bonnie++
LINKS_install-fio = fio

# Without -f, ln refuses to replace the real program.
install-bonnie install-fio: install
	set -e; cd '$(DESTDIR)$(BINDIR)'; for name in $(LINKS_$@); do \
		test "$$(readlink $$name)" = rawio || ln -s rawio $$name; \
	done

uninstall-bonnie uninstall-fio:
	set -e; for name in $(LINKS_$(@:un%=%)); do \
		link='$(DESTDIR)$(BINDIR)'/$$name; \
		test "$$(readlink "$$link")" != rawio || rm "$$link"; \
	done

uninstall: uninstall-bonnie uninstall-fio
	set -e; for name in rawio $(SCRIPTS); do rm -f '$(DESTDIR)$(BINDIR)'/$$name; done
	set -e; for page in man/*.8; do rm -f '$(DESTDIR)$(MANDIR)/man8'/$${page#man/}; done
	rm -f '$(DESTDIR)$(BASHDIR)/rawio' '$(DESTDIR)$(ZSHDIR)/_rawio' \
		'$(DESTDIR)$(FISHDIR)/rawio.fish'

# Packages. Each lands in $(BUILD).

dist:
	packaging/tarball $(VERSION) $(BUILD)

deb: dist
	packaging/deb $(VERSION) $(BUILD)

static:
	packaging/kernel-headers $(BUILD)/static/include
	$(MAKE) BUILD=$(BUILD)/static PROGRAM=$(BUILD)/rawio-static CC='$(MUSL_CC)' \
		CPPFLAGS='$(CPPFLAGS) -idirafter $(BUILD)/static/include' \
		CFLAGS='-Os -fno-asynchronous-unwind-tables -ffunction-sections -fdata-sections $(CFLAGS)' \
		LDFLAGS='$(LDFLAGS) -static -s -Wl,--gc-sections'

clean:
	rm -rf $(BUILD) $(PROGRAM)

-include $(COMPILED:%=%.d)
