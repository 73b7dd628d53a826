phasm_add_test(design LINK phasm_explore)
