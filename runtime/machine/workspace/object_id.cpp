#include "runtime/machine/workspace/object_id.hpp"

#include <charconv>
#include <memory>

#include <fmt/format.h>
#include <openssl/evp.h>

#include "runtime/base/text/ascii.hpp"

namespace tgrun {

bool is_object_id(std::string_view text) {
  return (text.size() == 40 || text.size() == 64) && trim(text, "0123456789abcdef").empty();
}

std::string id_in_hex(std::string_view bytes) {
  std::string hex;
  for (const char byte : bytes) hex += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  return hex;
}

std::string id_in_bytes(std::string_view hex) {
  std::string bytes;
  for (; hex.size() >= 2; hex.remove_prefix(2)) {
    unsigned char byte = 0;
    std::from_chars(hex.begin(), hex.begin() + 2, byte, 16);
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

Result<std::string> hash_like_git(const std::vector<std::string_view>& pieces, std::size_t id_bytes) {
  constexpr std::size_t sha1_bytes = 20;
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> hash(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  if (EVP_DigestInit_ex(hash.get(), id_bytes == sha1_bytes ? EVP_sha1() : EVP_sha256(), nullptr) != 1)
    return cannot_go_on("OpenSSL does not give the hash that git uses");
  for (const std::string_view piece : pieces) EVP_DigestUpdate(hash.get(), piece.data(), piece.size());
  std::string bytes(id_bytes, '\0');
  EVP_DigestFinal_ex(hash.get(), reinterpret_cast<unsigned char*>(bytes.data()), nullptr);
  return bytes;
}

}  // namespace tgrun
