#!/usr/bin/env bash
# Takes phasm in each of the ways that a user can. CTest runs `cases.sh CASE` with the settings that
# CMakeLists.txt lists. The cases share a temporary folder, which the link `work` points to.
set -euo pipefail
# shellcheck source=tests/package/helpers.sh
source "$(dirname "$0")/helpers.sh"

torch_options=(-DPHASM_WITH_TORCH="$WITH_TORCH" -DPHASM_TORCH_ROOT="$TORCH_ROOT")

clean_up() {
    if [[ -L work ]]; then
        rm -rf "$(readlink work)" work
    fi
}

# A repository of the working tree as it is now, so that uncommitted changes are tested too.
snapshot() {
    clean_up
    ln -s "$(mktemp -d --tmpdir phasm-package.XXXXXX)" work
    git init --quiet --initial-branch main work/repository
    git -C work/repository --work-tree "$PROJECT" add --all
    git -C work/repository -c user.name=test -c user.email=test commit --quiet --message snapshot
}

install_move_and_pack() {
    git clone --quiet "$work/repository" .
    configure . build "${torch_options[@]}"
    build build
    "$CMAKE" --install build --prefix "$work/first"
    "$CPACK" --config build/CPackConfig.cmake -B "$PWD/build/packages"
    rm -rf "$installation" "$work/packages"
    mkdir "$work/packages"
    find build/packages -maxdepth 1 -type f -exec mv {} "$work/packages" \;
    mv "$work/first" "$installation"
    rm -rf "$PWD"
}

installed_library() {
    find "$installation" -name libphasm.so
}

exports_the_header_and_no_more() {
    "$CC" -E -P -std=c89 "$installation/include/phasm/phasm.h" | tr '\n;' ' \n' |
        sed -n 's/.*visibility("default")))[^(]*\b\(phasm_[a-z0-9_]*\)(.*/\1/p' | sort >declared
    expect_text declared phasm_call_begin
    nm --dynamic --defined-only --format posix "$(installed_library)" |
        sed -n '/^PHASM_[0-9.]* A/!s/[@ ].*//p' | sort >exported
    diff declared exported || fail "the header (<) and the library (>) differ"
}

has_a_manual_page_and_completions() {
    expect_text "$installation/share/man/man1/phasm.1" '.TH PHASM 1'
    expect_text "$installation/share/bash-completion/completions/phasm" 'complete -F'
    expect_text "$installation/share/zsh/site-functions/_phasm" '#compdef phasm'
    expect_text "$installation/share/fish/vendor_completions.d/phasm.fish" 'complete --command'
}

links_only_small_libraries() {
    readelf --dynamic "$(installed_library)" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p' >needed
    expect_text needed libc.so
    ! grep -vE '^(lib(c|m|pthread|dl)\.so|ld-linux)' needed || fail "it needs more"
}

pkg_config_program_learns() {
    build_with_pkg_config "$installation"
    expect_learning ./program "$installation"
    "$installation/bin/phasm" info >output
    expect_text output wave_model
}

find_package_program_learns() {
    build_with_find_package "$installation"
    expect_learning build/program "$installation"
}

inference_maps_no_libtorch() {
    build_with_pkg_config "$installation"
    expect_learning ./program "$installation"
    expect_no_match output '/lib(torch|c10|stdc\+\+|phasm_torch)'
    # The same look does find them when they are asked for.
    PHASM_ENGINE=torch run infer ./program 3
    expect_text output libtorch_cpu
    expect_text output libstdc++
}

# Each of these loads plugins or starts programs that it must find from where it now lies.
tools_find_their_parts() {
    echo 'double twice(double x) { return 2 * x; }' >twice.c
    echo 'double twice(double); int main(void) { return twice(1) != 2; }' >main.c
    "$CC" -g twice.c main.c -o program
    "$installation/bin/phasm" discover twice twice.c >output
    expect_text output candidate
    "$installation/bin/phasm" trace twice -- ./program >output
    expect_text output candidate
    PHASM_CALL_MODE=capture "$installation/bin/phasm" run --replace twice -- ./program
    compgen -G 'phasm-data/twice/captures/*.npy' >/dev/null || fail "no captures were written"
}

archive_program_learns() {
    mkdir unpacked
    tar --extract --file "$work"/packages/*.tar.gz --directory unpacked --strip-components 1
    build_with_find_package "$PWD/unpacked"
    expect_learning build/program unpacked
}

debian_program_learns() {
    dpkg-deb --field "$work"/packages/*.deb Depends | tee depends
    expect_text depends libcjson1
    expect_text depends libc6
    expect_no_match depends 'torch|curl|hdf5|mpi|blas|stdc\+\+|clang|libdw|zydis|libedit'
    if [[ -z $TORCH_ROOT ]]; then
        dpkg-deb --field "$work"/packages/*.deb Recommends | tee recommends
        expect_text recommends libtorch
    fi
    dpkg-deb --control "$work"/packages/*.deb control
    expect_text control/shlibs 'libphasm 0 phasm'
    expect_text control/triggers ldconfig
    dpkg-deb --extract "$work"/packages/*.deb unpacked
    gzip --test unpacked/usr/share/man/man1/phasm.1.gz
    expect_text unpacked/usr/share/zsh/vendor-completions/_phasm '#compdef phasm'
    build_with_pkg_config "$PWD/unpacked/usr"
    expect_learning ./program unpacked/usr
}

# Only the program is built by name: the command and the plugin must follow from linking phasm.
fetch_content_program_learns() {
    configure "$here/fetch_content" build -DCMAKE_BUILD_TYPE=Debug -DURL="file://$work/repository" \
        -DCMAKE_{C,CXX}_FLAGS_DEBUG=-O0 "${torch_options[@]}"
    build build program
    expect_learning build/program build
    run infer build/program 3 nan 0
    expect not_finite 1
    expect_ieee_arithmetic build
}

# FetchContent adds a subdirectory too, and that case builds it.
subdirectory_leaves_its_parent_alone() {
    git clone --quiet "$work/repository" phasm
    configure "$here/subdirectory" build -DSOURCE="$PWD/phasm" -DPHASM_WITH_TORCH=OFF \
        -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
    grep '"command".*/phasm/src/' build/compile_commands.json >ours
    grep '"command".*/program[.]c' build/compile_commands.json >theirs
    expect_no_match ours ' -Ofast'
    expect_text ours ' -O3'
    expect_text theirs ' -Ofast'
    [[ -z $(find build -name 'CPack*' -o -name 'CTest*') ]] || fail "phasm enabled CPack or CTest"
}

core_needs_no_libtorch_or_cxx() {
    git clone --quiet "$work/repository" .
    export CXX=$PWD/no-compiler
    if [[ $WITH_TORCH == ON && -z $TORCH_ROOT ]]; then
        configure . build-with-libtorch | tee log
        expect_text log "no C++ compiler"
    fi
    # Headers and libraries are sought only under a folder that holds none.
    configure . build -DCMAKE_FIND_ROOT_PATH="$PWD/nothing" \
        -DCMAKE_FIND_ROOT_PATH_MODE_{INCLUDE,LIBRARY}=ONLY | tee log
    expect_text log "libtorch was not found"
    build build
    "$CMAKE" --install build --prefix "$PWD/core"
    build_with_pkg_config "$PWD/core"
    expect_capturing ./program

    run train ./program 2
    expect error 0
    expect_text messages "install libtorch-dev"
    ! core/bin/phasm train wave_model 2>messages || fail "it claims to train without libtorch"
    expect_text messages "install libtorch-dev"
}

if [[ $1 != snapshot && $1 != clean_up ]]; then
    work=$(realpath -e work)
    installation="$work/moved here"
    rm -rf "${work:?}/$1"
    mkdir "$work/$1"
    cd "$work/$1"
fi
"$1"
