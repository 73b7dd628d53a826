# Run by CPack on the staged files, to put them as Debian has them.

if(NOT CPACK_GENERATOR STREQUAL "DEB")
    return()
endif()

set(share "${CPACK_TEMPORARY_DIRECTORY}/usr/share")

# Debian's zsh looks in site-functions only under /usr/local.
if(EXISTS "${share}/zsh/site-functions")
    file(RENAME "${share}/zsh/site-functions" "${share}/zsh/vendor-completions")
endif()

if(EXISTS "${share}/man/man1/phasm.1")
    execute_process(COMMAND gzip -9 --no-name "${share}/man/man1/phasm.1" COMMAND_ERROR_IS_FATAL ANY)
endif()
