lockstep_test(secure LIBRARIES ls_secure PkgConfig::sodium)
lockstep_test(keys LIBRARIES ls_secure)

add_executable(secure_peer secure_peer.c)
target_link_libraries(secure_peer PRIVATE ls_secure PkgConfig::sodium)
lockstep_python_test(noise_interop ENVIRONMENT "SECURE_PEER=$<TARGET_FILE:secure_peer>")
