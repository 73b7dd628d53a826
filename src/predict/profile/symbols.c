/* The plugin's table. */
#include "predict/profile/symbols.h"

static const char *name_at(struct binary *binary, uint64_t address, struct arena *arena) {
    const struct binary_symbol *symbol = binary_symbol_at(binary, address);
    return symbol ? symbol_display_name(arena, symbol->name) : NULL;
}

__attribute__((visibility("default"))) const struct symbols_plugin phasm_symbols_plugin = {
    PHASM_VERSION, binary_open, binary_close, name_at};
