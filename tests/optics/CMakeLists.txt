phasm_add_test(builder LINK phasm_optics)
phasm_add_test(json LINK phasm_optics)
phasm_add_test(laws SOURCES test_laws.c random_tree.c LINK phasm_optics)
