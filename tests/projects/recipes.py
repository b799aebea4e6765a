"""How each real project is built and tested. The commands run in the unpacked source, with `sh -e`."""

from dataclasses import dataclass

CTEST = r"^\d+% tests passed.*|^\s+\d+ - \S+ \(.*\)$"
AUTOMAKE = r"^# (?:TOTAL|PASS|FAIL|ERROR):.*|^FAIL: .*"


@dataclass(frozen=True)
class Recipe:
    name: str
    sources: str  # Debian source packages; the commands run in the first, and the others lie beside it
    build: str
    test: str
    verdicts: str  # matches the lines of the test's output that state a result
    flags: str = "-O0"
    hardened: bool = False
    crosses: bool = False  # the commands honour $HOST, $CC and $CXX, and start programs with $EMULATOR


RECIPES = [
    Recipe("zlib", "zlib", flags="-O1", hardened=True, crosses=True,
           build="CHOST=$HOST ./configure && make",
           test='make test QEMU_RUN="$EMULATOR"',
           verdicts=r"\*\*\* zlib.*"),
    # Debian's source has no test suite, so the interpreter runs that of LPeg, a C module. Parallel builds race.
    Recipe("lua", "lua5.4 lua-lpeg", flags="-O1", crosses=True,
           build="""
               printf '#define DEB_HOST_MULTIARCH "%s"\\n' $HOST >src/lua5.4-deb-multiarch.h
               mkdir tool && cp debian/configure.ac tool
               (cd tool && LIBTOOLIZE='libtoolize -i' autoreconf -i && ./configure --host=$HOST)
               export DEB_HOST_MULTIARCH=$HOST
               make -j1 linux LIBTOOL="$PWD/tool/libtool" CC="$CC" CXX="$CXX" MYCFLAGS="$CFLAGS"
               $CC $CFLAGS -shared -fPIC -Isrc ../lua-lpeg/*.c -o ../lua-lpeg/lpeg.so
               $CXX -x c++ -c $CFLAGS src/lua.c -o lua-c++.o
               $CXX lua-c++.o src/.libs/liblua5.4-c++.so -Wl,-rpath,"$PWD/src/.libs" -o lua-c++""",
           test="""
               $EMULATOR ./lua-c++ -e 'assert(not pcall(error)) print "OK"'
               cd ../lua-lpeg && $EMULATOR ../lua5.4/src/lua5.4 test.lua""",
           verdicts=r"^OK$"),
    Recipe("bzip2", "bzip2", hardened=True,
           build='make CFLAGS="$CFLAGS" LDFLAGS="$LDFLAGS" libbz2.a bzip2 bzip2recover',
           test="make test && echo passed",
           verdicts=r"^passed$"),
    Recipe("tinyxml2", "tinyxml2", flags="-O1", hardened=True,
           build="meson setup out -Ddefault_library=both && ninja -C out",
           test="meson test -C out --verbose",
           verdicts=r"^Pass \d+, Fail \d+|^Fail: +\d+"),
    Recipe("jansson", "jansson", flags="-O1 -flto", hardened=True,
           build="autoreconf -i && ./configure && make && make check TESTS=",
           test="make check",
           verdicts=AUTOMAKE),
    Recipe("expat", "expat", flags="-O1",
           build="""
               sed -i 's/cmakedefine XML_DTD$/& 1/' expat/expat_config.h.cmake  # Debian's patches need a value
               cmake -S expat -B out -GNinja -DEXPAT_BUILD_DOCS=OFF -DEXPAT_SHARED_LIBS=OFF \\
                   -DCMAKE_POLICY_DEFAULT_CMP0069=NEW -DCMAKE_INTERPROCEDURAL_OPTIMIZATION=ON
               ninja -C out""",
           test="ctest --test-dir out",
           verdicts=CTEST),
    # The test of forked callouts depends on timing, with any linker.
    Recipe("pcre2", "pcre2", hardened=True, flags="-O1",
           build="./configure --enable-jit --disable-maintainer-mode --disable-pcre2grep-callout-fork && make",
           test="make check",
           verdicts=AUTOMAKE),
    Recipe("libarchive", "libarchive",
           build="cmake -S . -B out -GNinja -DENABLE_WERROR=OFF -DCMAKE_BUILD_TYPE=MinSizeRel "
                 "-DCMAKE_C_FLAGS_MINSIZEREL= -DENABLE_TAR_SHARED=ON && ninja -C out",
           test="ctest --test-dir out --parallel $JOBS",
           verdicts=CTEST),
    Recipe("zstd", "libzstd", flags="-O1",
           build="""
               make -C lib libzstd.a libzstd ZSTD_LEGACY_SUPPORT=0
               make -C programs zstd ZSTD_LEGACY_SUPPORT=0 && make -C tests datagen""",
           test="cd tests && ZSTD_BIN=../programs/zstd DATAGEN_BIN=./datagen ./playTests.sh && echo passed",
           verdicts=r"^passed$"),
    # Debian links the shell to the library, which must then have what its .recover command needs.
    Recipe("sqlite", "sqlite3", flags="-O0 -DSQLITE_ENABLE_DBPAGE_VTAB",
           build="./configure && make all testfixture",
           test="""
               [ "$(id -u)" != 0 ] || not_root='unshare --map-user=1000'  # the suite refuses to run as root
               $not_root ./testfixture test/veryquick.test --verbose=0""",
           verdicts=r"^\d+ errors out of \d+ tests|^!Failures on these tests:.*"),
    Recipe("openssl", "openssl",
           build="./Configure shared && make build_sw",
           test="make _tests HARNESS_JOBS=$JOBS",
           verdicts=r"^Files=\d+, Tests=\d+|^Result: .*|^  Failed tests?: .*"),
]
