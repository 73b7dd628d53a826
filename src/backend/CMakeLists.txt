phasm_add_part(backend load.c model.c module.c module_lower.c module_results.c module_trials.c
    module_unfitted.c own_blas.c process.c USES engine store optics base)

# AddressSanitizer aborts when the plugin throws, unless libstdc++ was there as the program started.
if(PHASM_WITH_TORCH AND PHASM_SANITIZE MATCHES address)
    set(early_libstdcxx "-Wl,--push-state,--no-as-needed,-lstdc++,--pop-state")
    target_link_libraries(phasm_backend INTERFACE
        "$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:${early_libstdcxx}>")
endif()
