#include <fmt/format.h>
#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

#include "runtime/core/plan/limits.hpp"
#include "runtime/core/plan/source_parser.hpp"

// RapidJSON and not simdjson: it tells the location of every value and of a syntax error.

namespace tgrun {
namespace {

constexpr unsigned parse_flags = rapidjson::kParseIterativeFlag | rapidjson::kParseValidateEncodingFlag |
                                 rapidjson::kParseNumbersAsStringsFlag;

// NOLINTBEGIN(readability-identifier-naming): RapidJSON's handler concept.
class TreeHandler : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, TreeHandler> {
 public:
  TreeHandler(std::string_view text, const rapidjson::MemoryStream& stream, Document& document)
      : text_(text), locations_(text), stream_(&stream), document_(&document) {}

  bool Null() { return document_->add_null(token_location()); }
  bool Bool(bool value) { return document_->add_text(value ? "true" : "false", token_location(), true); }
  bool RawNumber(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    return document_->add_text({text, size}, token_location(), true);
  }
  bool String(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    return document_->add_text({text, size}, token_location(), false);
  }
  bool StartObject() { return document_->open(Node::Kind::map, bracket_location()); }
  bool StartArray() { return document_->open(Node::Kind::list, bracket_location()); }
  bool EndObject(rapidjson::SizeType /*count*/) { return close(); }
  bool EndArray(rapidjson::SizeType /*count*/) { return close(); }

 private:
  [[nodiscard]] std::size_t token_start() const { return text_.find_first_not_of(" \t\r\n,:", consumed_); }

  /// The reader has passed a scalar when it reports it, but still stands at a bracket.
  SourceLocation token_location() {
    const SourceLocation location = locations_.at(token_start());
    consumed_ = stream_->Tell();
    return location;
  }

  SourceLocation bracket_location() {
    consumed_ = token_start() + 1;
    return locations_.at(consumed_ - 1);
  }

  bool close() {
    bracket_location();
    return document_->close();
  }

  std::string_view text_;
  LocationFinder locations_;
  const rapidjson::MemoryStream* stream_;
  Document* document_;
  std::size_t consumed_ = 0;
};

struct SyntaxHandler : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, SyntaxHandler> {
  bool StartObject() { return ++depth <= limits::levels; }
  bool StartArray() { return StartObject(); }
  bool EndObject(rapidjson::SizeType /*count*/) { return depth-- > 0; }
  bool EndArray(rapidjson::SizeType count) { return EndObject(count); }

  std::size_t depth = 0;
};
// NOLINTEND(readability-identifier-naming)

}  // namespace

bool parse_json(std::string_view text, Document& document, Diagnostics& diagnostics) {
  rapidjson::MemoryStream stream(text.data(), text.size());
  TreeHandler handler(text, stream, document);
  const auto result = rapidjson::Reader().Parse<parse_flags>(stream, handler);
  if (result.Code() == rapidjson::kParseErrorTermination) return false;
  // The reader takes a NUL for the end, which would make a shorter plan of a damaged file.
  if (!result.IsError() && stream.Tell() == text.size()) return true;
  diagnostics.error(
      LocationFinder(text).at(result.IsError() ? result.Offset() : stream.Tell()),
      fmt::format("not valid JSON. {}",
                  result.IsError() ? rapidjson::GetParseError_En(result.Code()) : "It holds a NUL byte."));
  return false;
}

bool is_json(std::string_view text) {
  rapidjson::MemoryStream stream(text.data(), text.size());
  SyntaxHandler handler;
  const auto result = rapidjson::Reader().Parse<parse_flags>(stream, handler);
  return !result.IsError() || result.Code() == rapidjson::kParseErrorTermination;
}

}  // namespace tgrun
