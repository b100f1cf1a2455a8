# `cmake --install` and `cpack`. The program has all that it needs built in; the copies of guest/ and
# corpus/ are for people to read and to start from.
include(GNUInstallDirs)

add_custom_command(TARGET ctxfuzz POST_BUILD
  COMMAND ctxfuzz --man > ctxfuzz.1
  COMMAND ctxfuzz --completion > ctxfuzz.bash
  BYPRODUCTS ctxfuzz.1 ctxfuzz.bash)

install(TARGETS ctxfuzz)
install(PROGRAMS scripts/slurm-campaign TYPE BIN RENAME ctxfuzz-slurm-campaign)
install(FILES "${PROJECT_BINARY_DIR}/ctxfuzz.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES "${PROJECT_BINARY_DIR}/ctxfuzz.bash"
  DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions" RENAME ctxfuzz)
install(DIRECTORY guest corpus DESTINATION "${CMAKE_INSTALL_DATADIR}/ctxfuzz")
install(DIRECTORY docs TYPE DOC)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC OPTIONAL)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The ctxfuzz maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY
  "Differential fuzzer for ARM context switches, schedulers and compilers")
set(CPACK_PACKAGE_DESCRIPTION
  "The source is under the MIT licence. The program links Unicorn, so it is under the GPL 2.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "gcc-arm-none-eabi, libnewlib-arm-none-eabi")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
  "clang, lld, csmith, libcsmith-dev, cvise, qemu-system-arm, graphviz")
include(CPack)
