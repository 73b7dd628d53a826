# Trains an example, infers on other inputs, and holds the result to its limits. phasm_test_example
# describes the variables.

function(run_example mode calls seed)
    execute_process(
        COMMAND "${CMAKE_COMMAND}" -E env "PHASM_DIR=${FOLDER}" PHASM_CALL_MODE=${mode}
            PHASM_TRAIN_STEPS=${STEPS} PHASM_STRICT=1 ${settings}
            "${PROGRAM}" ${calls} ${seed}
        RESULT_VARIABLE status OUTPUT_VARIABLE output ECHO_OUTPUT_VARIABLE)
    if(NOT status EQUAL 0)
        message(FATAL_ERROR "The run in ${mode} mode failed: ${status}")
    endif()
    set(output "${output}" PARENT_SCOPE)
endfunction()

# Written so that a missing figure or a NaN fails too.
function(check_figure label unit exponent limit)
    string(REGEX MATCH "${label}: *([0-9][-+0-9.eE]*)${unit}" found "${output}")
    if(NOT found OR NOT "${CMAKE_MATCH_1}${exponent}" LESS_EQUAL "${limit}")
        message(FATAL_ERROR "Expected \"${label}\" of at most ${limit}, but found \"${found}\"")
    endif()
endfunction()

file(REMOVE_RECURSE "${FOLDER}")
if(MODE STREQUAL "explore")
    set(settings PHASM_TOLERANCE=0.5% PHASM_SAMPLES=6000) # the tolerance that examples judge by
endif()
run_example(${MODE} ${CALLS} 1)
run_example(infer 2000 2)
check_figure("relative RMS error" "" "" "${MAX_ERROR}")
check_figure("fallbacks" "%" e-2 "${MAX_FALLBACKS}")
if(MODE STREQUAL "explore" AND NOT output MATCHES "deviation: (99|100)[.0-9]*% of answered")
    message(FATAL_ERROR "Expected at least 99% of the answered calls to be within tolerance")
endif()
foreach(figure IN LISTS ALSO)
    string(REGEX MATCH "(.*)=(.*)" parts "${figure}")
    check_figure("${CMAKE_MATCH_1}" "" "" "${CMAKE_MATCH_2}")
endforeach()
file(REMOVE_RECURSE "${FOLDER}")
