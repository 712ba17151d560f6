# Works with GNU make 4 and with BSD make.

BUILD = build
PROGRAM = rawio
CFLAGS ?= -O2

WARNINGS_1 = -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wcast-qual -Wvla -Wundef -Wwrite-strings -Werror
ALL_CFLAGS = -std=c11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -Isrc $(WARNINGS_$(STRICT)) $(CPPFLAGS) $(CFLAGS)

SOURCES != find src -name '*.c' | sort
OBJECTS = $(SOURCES:%.c=$(BUILD)/%.o)

all: $(PROGRAM)

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/librawio.a: $(OBJECTS)
	rm -f $@; $(AR) rcs $@ $(OBJECTS)

$(PROGRAM): $(BUILD)/rawio.o $(BUILD)/librawio.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(BUILD)/rawio.o $(BUILD)/librawio.a -lm

$(BUILD)/unit-%: tests/unit/%.c $(BUILD)/librawio.a
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $< $(BUILD)/librawio.a -lm

$(BUILD)/simdisk: $(wildcard tests/lab/simdisk*.[ch])
	$(CC) $(ALL_CFLAGS) -o $@ tests/lab/simdisk*.c `pkg-config --cflags --libs fuse3` -pthread -lm

-include $(OBJECTS:.o=.d) $(BUILD)/rawio.d
