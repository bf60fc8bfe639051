# cmake --install, the Debian package that `cpack` makes of it, and the target `portable`.
include(CMakePackageConfigHelpers)

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tgrun)
install(TARGETS tgrun_library EXPORT tgrun)
install(TARGETS tgrun-keeper)
install(DIRECTORY ${TGRUN_INCLUDE_DIR}/ TYPE INCLUDE)
install(EXPORT tgrun NAMESPACE tgrun:: FILE tgrun-config.cmake DESTINATION ${config_folder})
write_basic_package_version_file(tgrun-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/tgrun-config-version.cmake DESTINATION ${config_folder})

if(NOT TGRUN_PROGRAM)
  return()
endif()

add_custom_command(TARGET tgrun POST_BUILD
  COMMAND tgrun manual | gzip -9n > tgrun.1.gz
  COMMAND tgrun completion bash > tgrun.bash
  COMMAND tgrun completion zsh > _tgrun
  BYPRODUCTS tgrun.1.gz tgrun.bash _tgrun)
install(TARGETS tgrun)
install(FILES ${PROJECT_BINARY_DIR}/tgrun.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_BINARY_DIR}/tgrun.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
        RENAME tgrun)
install(FILES ${PROJECT_BINARY_DIR}/_tgrun DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)
install(FILES README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

if(PROJECT_IS_TOP_LEVEL)
  add_executable(tgrun-starter EXCLUDE_FROM_ALL cli/portable/starter.cpp)
  target_link_libraries(tgrun-starter PRIVATE tgrun_options -static)
  add_custom_target(portable
    COMMAND ${PROJECT_SOURCE_DIR}/scripts/bundle.py ${PROJECT_BINARY_DIR} ${PROJECT_VERSION} ${PROJECT_DESCRIPTION}
    DEPENDS tgrun tgrun-starter
    COMMENT "Making the portable archive and the wheel"
    VERBATIM)

  set(CPACK_GENERATOR DEB)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_PACKAGE_CONTACT "The tgrun project")
  set(CPACK_PACKAGE_DESCRIPTION "The program, the library and its headers.")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "git (>= 1:2.38), bubblewrap")
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libsecret-tools)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "slurm-client, libcaf-dev")
  include(CPack)
endif()
