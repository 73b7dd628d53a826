# shellcheck shell=bash
# What the scripts share: where things are, and how a build folder is configured.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/phasm
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
export CMAKE_BUILD_PARALLEL_LEVEL=$jobs
ctest_command=(ctest)

say() {
    echo "${0##*/}: $*" >&2
}

fail() {
    say "$@"
    exit 1
}

have() {
    command -v "$1" >/dev/null
}

# Prints the comment that opens the running script, if the arguments ask for it.
offer_help() {
    if [[ ${1:-} == --help || ${1:-} == -h ]]; then
        sed -n '2,/^[^#]/s/^# \?//p' "$0"
        exit 0
    fi
}

# configure FOLDER [CMAKE ARGUMENT...]
configure() {
    local folder=$1 options=()
    shift
    # A folder that the user made keeps its generator.
    if [[ ! -f $folder/CMakeCache.txt ]] && have ninja; then
        options+=(-G Ninja)
    fi
    if have ccache; then
        # Relative paths let copies of the source share objects.
        export CCACHE_BASEDIR=$root
        options+=(-DCMAKE_{C,CXX}_COMPILER_LAUNCHER=ccache)
    fi
    cmake -S "$root" -B "$folder" --no-warn-unused-cli "${options[@]}" "$@"
}

# configure_tests FOLDER [CMAKE ARGUMENT...]
configure_tests() {
    configure "$1" -DPHASM_BUILD_TESTS=ON -DPHASM_BUILD_EXAMPLES=ON -DPHASM_WERROR=ON \
        -DPHASM_WITH_TORCH=ON -DPHASM_TEST_PYTHON="$cache/tools/bin/python" \
        -DPHASM_MLFLOW_PYTHON="$cache/mlflow/bin/python" "${@:2}"
}

# run_tests FOLDER [CTEST ARGUMENT...]
run_tests() {
    "${ctest_command[@]}" --test-dir "$1" --parallel "$jobs" --output-on-failure --no-tests=error \
        "${@:2}"
}
