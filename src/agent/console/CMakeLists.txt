# The console's server is part of the agent, and its client part of the command.
phasm_add_part(console address.c grammar.c USES base)
phasm_add_part(console_server change.c examine.c gate.c line.c session.c show.c steer.c
    USES console replace)
phasm_add_part(console_client client.c USES console store)

option(PHASM_WITH_EDITLINE "Let phasm console edit lines, if libedit is found" ON)
find_path(PHASM_EDITLINE_INCLUDE_DIR histedit.h)
find_library(PHASM_EDITLINE_LIBRARY edit)
if(PHASM_WITH_EDITLINE AND PHASM_EDITLINE_INCLUDE_DIR AND PHASM_EDITLINE_LIBRARY)
    phasm_add_plugin(editor editor.c LINK "${PHASM_EDITLINE_LIBRARY}")
    target_include_directories(phasm_editor SYSTEM PRIVATE "${PHASM_EDITLINE_INCLUDE_DIR}")
elseif(PHASM_WITH_EDITLINE)
    message(STATUS "No libedit: for line editing in phasm console, install libedit-dev")
endif()
