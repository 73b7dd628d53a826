phasm_add_test(convention LINK phasm_base)
phasm_add_test(json LINK phasm_base)
phasm_add_test(settings LINK phasm_base)
phasm_add_test(text LINK phasm_base)
