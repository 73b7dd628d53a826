# shellcheck shell=bash
# Building and judging a user's program, for cases.sh.

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
calls=4000 # as in program.c

# Neither the developer's phasm settings nor their git settings may reach a test.
unset "${!PHASM_@}" "${!GIT_@}" LD_LIBRARY_PATH CMAKE_BUILD_TYPE DESTDIR
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# configure SOURCE BUILD [CMAKE ARGUMENT...]
configure() {
    local options=(-DPHASM_WERROR="$WERROR" -DPHASM_CJSON_LIBRARY="$CJSON_LIBRARY"
        -DPHASM_CJSON_INCLUDE_DIR="$CJSON_INCLUDE_DIR")
    if command -v ccache >/dev/null; then
        options+=(-DCMAKE_{C,CXX}_COMPILER_LAUNCHER=ccache)
    fi
    "$CMAKE" -S "$1" -B "$2" --no-warn-unused-cli "${options[@]}" "${@:3}"
}

# build FOLDER [TARGET]. With paths relative to this test's folder, ccache can reuse other builds.
build() {
    CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1 "$CMAKE" --build "$1" --target "${2:-all}" --parallel 1
}

# build_with_pkg_config PREFIX makes ./program. The shell reads the flags, as it does under make.
build_with_pkg_config() {
    local file flags
    file=$(find "$1" -name phasm.pc)
    flags=$(PKG_CONFIG_LIBDIR=${file%/*} PKG_CONFIG_PATH='' \
        pkg-config --cflags --libs "phasm = $VERSION")
    eval "set -- $flags"
    "$CC" "$here/program.c" "$@" -lm -o program
}

# build_with_find_package PREFIX makes build/program.
build_with_find_package() {
    configure "$here/find_package" build -DCMAKE_PREFIX_PATH="$1" -DVERSION="$VERSION"
    build build
}

# run MODE PROGRAM [ARGUMENT...] leaves what the program wrote in `output` and `messages`.
run() {
    local status=0
    PHASM_CALL_MODE=$1 PHASM_TRAIN_STEPS=3000 "${@:2}" >output 2>messages || status=$?
    echo "In $1 mode:"
    grep '^[a-z_]* ' output || true
    cat messages
    ((status == 0)) || fail "the program ended with status $status"
}

# expect FIGURE LOW [HIGH] holds a figure of the latest run to a value, or to a range.
expect() {
    LC_ALL=C awk -v figure="$1" -v low="$2" -v high="${3:-$2}" '
        $1 == figure && $2 ~ /^[0-9.]+$/ && $2 >= low + 0 && $2 <= high + 0 { found = 1 }
        END { exit !found }' output || fail "$1 is not within [$2, ${3:-$2}]"
}

# expect_text FILE TEXT
expect_text() {
    grep -qF -- "$2" "$1" || fail "\"$2\" is not in $1"
}

# expect_no_match FILE PATTERN
expect_no_match() {
    [[ -s $1 ]] || fail "$1 is empty"
    ! grep -E -- "$2" "$1" || fail "$1 matches \"$2\""
}

# expect_capturing PROGRAM
expect_capturing() {
    run capture "$1" 1
    expect captured "$calls"
    expect error 0
    compgen -G 'phasm-data/wave_model/captures/*.npy' >/dev/null || fail "no captures were written"
}

# expect_learning PROGRAM FOLDER: it captures, trains and infers, with the libphasm under FOLDER.
# An error of zero would mean that the original answered.
expect_learning() {
    export PHASM_STRICT=1
    expect_capturing "$1"
    run train "$1" 2
    run infer "$1" 3
    expect answered $((calls * 95 / 100)) "$calls"
    expect error 0.000000001 0.02
    grep -F libphasm.so output >libraries
    expect_text libraries "$(realpath "$2")/"
}

# expect_ieee_arithmetic FOLDER. Linking a library with fast math can add a function to it that
# changes the arithmetic of the whole process.
expect_ieee_arithmetic() {
    find "$1" -type f -name 'libphasm*.so*' -exec nm {} + >symbols
    expect_no_match symbols set_fast_math
}
