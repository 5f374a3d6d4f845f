add_subdirectory(pool-lsp-server)
add_subdirectory(pool-opt)
add_subdirectory(pool-plugin)
add_subdirectory(pool-translate)
