# Finds libtorch. Where PHASM_WITH_TORCH ends up true, C++ is enabled, the interface target
# phasm_libtorch exists, and PHASM_TORCH_VERSION and PHASM_TORCH_LIBRARY_DIR are set.
#
# PyTorch's own TorchConfig.cmake is not used: with a CUDA build it demands the CUDA toolkit, which
# the plugin does not need, and it changes the flags of the enclosing project.

set(PHASM_TORCH_ROOT "" CACHE STRING
    "A libtorch folder, conda prefix, Python torch package or interpreter; empty for the system's")

# The folders that may hold include/ and lib/, for any of the things PHASM_TORCH_ROOT can name.
function(phasm_torch_prefixes result)
    set(root "${PHASM_TORCH_ROOT}")
    if(NOT IS_DIRECTORY "${root}")
        execute_process(COMMAND "${root}" -c
            "import importlib.util as u; print(u.find_spec('torch').submodule_search_locations[0])"
            OUTPUT_VARIABLE package OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET
            RESULT_VARIABLE status)
        if(NOT status EQUAL 0)
            message(FATAL_ERROR
                "PHASM_TORCH_ROOT is '${root}', which is neither a folder nor a Python with torch")
        endif()
        set(root "${package}")
    endif()
    get_filename_component(root "${root}" ABSOLUTE)
    file(GLOB packages "${root}/lib/python3*/site-packages/torch")
    set(${result} "${root}" "${root}/libtorch" ${packages} PARENT_SCOPE)
endfunction()

# Sets `include_dir` and `library`, afresh on every run, so that a new root takes effect.
function(phasm_find_torch include_dir library)
    set(where "")
    if(PHASM_TORCH_ROOT)
        phasm_torch_prefixes(prefixes)
        set(where PATHS ${prefixes} PATH_SUFFIXES include lib lib/${CMAKE_LIBRARY_ARCHITECTURE}
            NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
    endif()
    find_path(phasm_found_include torch/csrc/api/include/torch/version.h ${where})
    find_library(phasm_found_library torch_cpu ${where})
    set(${include_dir} "${phasm_found_include}" PARENT_SCOPE)
    set(${library} "${phasm_found_library}" PARENT_SCOPE)
    unset(phasm_found_include CACHE)
    unset(phasm_found_library CACHE)
endfunction()

# The lines that define `macros` in a header, which later versions keep under torch/headeronly.
function(phasm_read_torch_macros result include_dir old_path new_path macros)
    set(header "${include_dir}/torch/headeronly/${new_path}")
    if(NOT EXISTS "${header}")
        set(header "${include_dir}/${old_path}")
    endif()
    file(STRINGS "${header}" lines REGEX "^#define ${macros}")
    set(${result} "${lines}" PARENT_SCOPE)
endfunction()

function(phasm_read_torch_version result include_dir)
    phasm_read_torch_macros(lines "${include_dir}" torch/csrc/api/include/torch/version.h version.h
        "TORCH_VERSION_(MAJOR|MINOR|PATCH) ")
    string(REGEX MATCHALL "[0-9]+" numbers "${lines}")
    list(JOIN numbers "." version)
    if(version VERSION_LESS 1.13)
        message(FATAL_ERROR "phasm needs libtorch 1.13 or later, but ${include_dir} has ${version}")
    endif()
    set(${result} "${version}" PARENT_SCOPE)
endfunction()

function(phasm_add_libtorch include_dir library_dir)
    add_library(phasm_libtorch INTERFACE)
    target_include_directories(phasm_libtorch SYSTEM INTERFACE
        "${include_dir}" "${include_dir}/torch/csrc/api/include")
    target_compile_features(phasm_libtorch INTERFACE
        $<IF:$<VERSION_LESS:${PHASM_TORCH_VERSION},2.10>,cxx_std_17,cxx_std_20>)

    # The library's own symbols say which std::string it was built with.
    file(STRINGS "${library_dir}/libc10.so" new_abi REGEX "^_ZN3c105Error.*__cxx11" LIMIT_COUNT 1)
    target_compile_definitions(phasm_libtorch INTERFACE _GLIBCXX_USE_CXX11_ABI=$<BOOL:${new_abi}>)

    # Nothing names a symbol of libtorch.so, but loading it is what registers CUDA.
    target_link_libraries(phasm_libtorch INTERFACE
        -Wl,--push-state,--no-as-needed "${library_dir}/libtorch.so" -Wl,--pop-state
        "${library_dir}/libtorch_cpu.so" "${library_dir}/libc10.so")

    # A conda prefix brings a newer C++ library than the compiler's.
    get_filename_component(real_library "${library_dir}/libc10.so" REALPATH)
    get_filename_component(real_dir "${real_library}" DIRECTORY)
    if(EXISTS "${real_dir}/libstdc++.so")
        target_link_libraries(phasm_libtorch INTERFACE "${real_dir}/libstdc++.so")
    endif()

    phasm_read_torch_macros(glog "${include_dir}" c10/macros/cmake_macros.h macros/cmake_macros.h
        C10_USE_GLOG)
    if(glog)
        find_library(PHASM_GLOG_LIBRARY glog HINTS "${library_dir}" REQUIRED)
        target_link_libraries(phasm_libtorch INTERFACE "${PHASM_GLOG_LIBRARY}")
    endif()
endfunction()

# AUTO is settled anew on every run, so installing libtorch later is enough.
set(PHASM_WITH_TORCH AUTO CACHE STRING "Build the libtorch plugin: ON, OFF, or AUTO for if found")
set_property(CACHE PHASM_WITH_TORCH PROPERTY STRINGS AUTO ON OFF)
if(NOT PHASM_WITH_TORCH)
    return()
endif()

phasm_find_torch(torch_include_dir torch_library)
set(torch_problem "")
if(NOT torch_include_dir OR NOT torch_library)
    if(PHASM_TORCH_ROOT)
        set(torch_problem "there is no libtorch with headers in '${PHASM_TORCH_ROOT}'")
    else()
        set(torch_problem "libtorch was not found; install libtorch-dev or set PHASM_TORCH_ROOT")
    endif()
else()
    include(CheckLanguage)
    check_language(CXX)
    if(NOT CMAKE_CXX_COMPILER)
        unset(CMAKE_CXX_COMPILER CACHE)
        set(torch_problem "there is no C++ compiler; install g++")
    endif()
endif()

if(NOT torch_problem)
    enable_language(CXX)
    get_filename_component(PHASM_TORCH_LIBRARY_DIR "${torch_library}" DIRECTORY)
    phasm_read_torch_version(PHASM_TORCH_VERSION "${torch_include_dir}")
    phasm_add_libtorch("${torch_include_dir}" "${PHASM_TORCH_LIBRARY_DIR}")
    message(STATUS "phasm: libtorch ${PHASM_TORCH_VERSION} in ${PHASM_TORCH_LIBRARY_DIR}")
    set(PHASM_WITH_TORCH ON)
elseif(PHASM_WITH_TORCH STREQUAL "AUTO" AND NOT PHASM_TORCH_ROOT)
    message(STATUS "phasm: this build can capture and infer, but not train: ${torch_problem}")
    set(PHASM_WITH_TORCH OFF)
else()
    message(FATAL_ERROR "phasm cannot build its libtorch plugin: ${torch_problem}")
endif()
