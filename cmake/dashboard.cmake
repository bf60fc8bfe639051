# Bundles the dashboard's page with esbuild, and makes `tgrun_page`, which holds it as two strings.
# npm installs into the build folder, and only what the bundle needs.
find_program(TGRUN_NPM npm REQUIRED)
set(page ${PROJECT_SOURCE_DIR}/cli/dashboard/page)
set(made ${PROJECT_BINARY_DIR}/page)
set(manifests ${page}/package.json ${page}/package-lock.json ${page}/.npmrc)
file(GLOB_RECURSE page_sources CONFIGURE_DEPENDS ${page}/src/*)
file(MAKE_DIRECTORY ${made})

add_custom_command(OUTPUT ${made}/installed
  COMMAND ${CMAKE_COMMAND} -E copy ${manifests} .
  COMMAND ${TGRUN_NPM} ci --omit=dev --no-audit --no-fund --loglevel=error
  COMMAND ${CMAKE_COMMAND} -E touch installed
  DEPENDS ${manifests}
  WORKING_DIRECTORY ${made}
  COMMENT "Installing the dashboard's packages from npm"
  VERBATIM)

# From a copy, or the packages that the linter installs beside the sources would give it a second Preact.
add_custom_command(OUTPUT ${made}/page.cpp
  COMMAND ${CMAKE_COMMAND} -E rm -rf src
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${page}/src src
  COMMAND ${CMAKE_COMMAND} -E copy ${page}/tsconfig.json .
  COMMAND node_modules/.bin/esbuild src/main.tsx src/style.css --bundle --minify --alias:react=preact/compat
          --log-level=warning --outdir=.
  COMMAND ${CMAKE_COMMAND} -P ${PROJECT_SOURCE_DIR}/cmake/embed_page.cmake
  DEPENDS ${made}/installed ${page_sources} ${page}/tsconfig.json ${PROJECT_SOURCE_DIR}/cmake/embed_page.cmake
  WORKING_DIRECTORY ${made}
  COMMENT "Bundling the dashboard"
  VERBATIM)

add_library(tgrun_page STATIC ${made}/page.cpp)
