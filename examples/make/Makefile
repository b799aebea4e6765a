# Build with: solink --run make
VPATH = ../src
CFLAGS += -fPIC

# The program depends on the library's interface, so a change inside the library does not link it again.
area: area.o libshapes.interface
	$(CC) $(LDFLAGS) area.o libshapes.so.1 -Wl,-rpath,'$$ORIGIN' -o $@

# solink leaves this file alone unless the interface has changed. The recipe only makes Make look at its date again.
libshapes.interface: libshapes.so.1
	@:

libshapes.so.1: shapes.o libsquare.a shapes.map
	$(CC) $(LDFLAGS) -shared shapes.o libsquare.a -o $@ \
	    -Wl,-soname,$@,--version-script=../src/shapes.map,--interface=libshapes.interface

libsquare.a: square.o
	$(AR) rcs $@ $^

area.o shapes.o: shapes.h
shapes.o square.o: square.h

.PHONY: clean
clean:
	$(RM) area *.o libsquare.a libshapes.so.1 libshapes.interface
