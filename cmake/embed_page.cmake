# cmake -P embed_page.cmake, in the folder of the bundle.
file(READ main.js script)
file(READ style.css style)
file(WRITE page.cpp "#include <string_view>
namespace tgrun::cli {
extern const std::string_view page_script = R\"tgrun-page(${script})tgrun-page\";
extern const std::string_view page_style = R\"tgrun-page(${style})tgrun-page\";
}
")
