# Drops the settings of an enclosing project, or of the environment, that would break phasm. All of
# this is scoped to phasm's own folder.

# Beyond spoiling the checks for NaN, these flags make the linker add code that flushes subnormal
# numbers to zero in every process that loads the library.
function(phasm_drop_fast_math variable)
    if(NOT DEFINED ${variable})
        return()
    endif()
    string(REPLACE -Ofast -O3 flags "${${variable}}")
    string(REGEX REPLACE "-f(fast-math|unsafe-math-optimizations|finite-math-only)" "" flags
        "${flags}")
    set(${variable} "${flags}" PARENT_SCOPE)
endfunction()

foreach(tool C CXX EXE_LINKER SHARED_LINKER MODULE_LINKER)
    phasm_drop_fast_math(CMAKE_${tool}_FLAGS)
    foreach(configuration IN LISTS CMAKE_BUILD_TYPE CMAKE_CONFIGURATION_TYPES)
        string(TOUPPER ${configuration} configuration)
        phasm_drop_fast_math(CMAKE_${tool}_FLAGS_${configuration})
    endforeach()
endforeach()
foreach(property COMPILE_OPTIONS LINK_OPTIONS)
    get_directory_property(options ${property})
    phasm_drop_fast_math(options)
    set_property(DIRECTORY PROPERTY ${property} "${options}")
endforeach()

# Another project's base/error.h must not shadow ours, and our files reuse static names.
set_property(DIRECTORY PROPERTY INCLUDE_DIRECTORIES "")
set(CMAKE_UNITY_BUILD OFF)

# A warning from a compiler newer than ours must not stop another project's build.
if(NOT top_level AND NOT PHASM_WERROR)
    add_compile_options(-Wno-error)
endif()

# The library finds the command and the plugin by name and by relative path.
function(phasm_keep_layout target)
    foreach(configuration IN LISTS CMAKE_BUILD_TYPE CMAKE_CONFIGURATION_TYPES)
        string(TOUPPER ${configuration} suffix)
        set_property(TARGET ${target} PROPERTY ${suffix}_POSTFIX "")
        foreach(property LIBRARY_OUTPUT_DIRECTORY RUNTIME_OUTPUT_DIRECTORY)
            get_property(folder TARGET ${target} PROPERTY ${property})
            if(CMAKE_CONFIGURATION_TYPES)
                string(REPLACE "${PROJECT_BINARY_DIR}/" "${PROJECT_BINARY_DIR}/${configuration}/"
                    folder "${folder}")
            endif()
            if(folder)
                set_property(TARGET ${target} PROPERTY ${property}_${suffix} "${folder}")
            endif()
        endforeach()
    endforeach()
endfunction()
