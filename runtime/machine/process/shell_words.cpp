#include "runtime/machine/process/shell_words.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "runtime/base/text/ascii.hpp"

namespace tgrun {
namespace {

class Splitter {
 public:
  explicit Splitter(std::string_view script) : rest_(script) {}

  std::vector<SimpleCommand> split() {
    while (!rest_.empty()) {
      if (!substitution() && !quotation() && !redirection() && !separator()) append(take_one());
    }
    end_command();
    return std::move(commands_);
  }

 private:
  enum class Use : std::uint8_t { argument, written_file, read_file, here_document };

  char take_one() {
    const char c = rest_.front();
    rest_.remove_prefix(1);
    return c;
  }

  void append(std::string_view text) { word_ = word_.value_or("").append(text); }
  void append(char c) { word_ ? word_->push_back(c) : append(std::string_view(&c, 1)); }

  bool substitution() {
    if (consume(rest_, "`")) {
      command_.substitutions.emplace_back(take_until(rest_, '`'));
    } else if (consume(rest_, "$(") || consume(rest_, "<(")) {
      std::string& inner = command_.substitutions.emplace_back();
      for (int depth = 1; !rest_.empty();) {
        const char c = take_one();
        if (c == '(') ++depth;
        if (c == ')' && --depth == 0) break;
        inner += c;
      }
    } else {
      return false;
    }
    append("$()");
    return true;
  }

  bool quotation() {
    if (consume(rest_, "\\\n")) return true;
    if (consume(rest_, "\\")) {
      if (!rest_.empty()) append(take_one());
    } else if (consume(rest_, "'")) {
      append(take_until(rest_, '\''));
    } else if (consume(rest_, "\"")) {
      append("");
      while (!rest_.empty() && !consume(rest_, "\"")) {
        const bool is_escaped = rest_.size() > 1 && consume(rest_, "\\");
        if (is_escaped || rest_.starts_with('<') || !substitution()) append(take_one());
      }
    } else {
      return false;
    }
    return true;
  }

  bool redirection() {
    if (!rest_.starts_with('>') && !rest_.starts_with('<')) return false;
    if (word_ && parse_number<int>(*word_)) word_.reset();
    end_word();
    use_ = rest_.starts_with('>') ? Use::written_file : Use::read_file;
    if (!consume(rest_, "<<<") && (consume(rest_, "<<-") || consume(rest_, "<<"))) use_ = Use::here_document;
    rest_ = trim_start(rest_, "<>&|");
    return true;
  }

  bool separator() {
    if (!word_ && rest_.starts_with('#')) {
      rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
    } else if (consume(rest_, " ") || consume(rest_, "\t") || consume(rest_, "\r")) {
      end_word();
    } else if (consume(rest_, "\n")) {
      end_command();
      skip_here_documents();
    } else if (consume(rest_, "()")) {
      command_.defines_function = true;
      end_command();
    } else if (consume(rest_, "&&")) {
      end_command();
      command_.runs_if = SimpleCommand::RunsIf::succeeded;
    } else if (consume(rest_, "||")) {
      end_command();
      command_.runs_if = SimpleCommand::RunsIf::failed;
    } else if (consume(rest_, ";") || consume(rest_, "&") || consume(rest_, "(") || consume(rest_, ")")) {
      end_command();
    } else if (consume(rest_, "|")) {
      end_command();
      command_.reads_pipe = true;
    } else {
      return false;
    }
    return true;
  }

  void skip_here_documents() {
    for (const std::string& end : std::exchange(here_documents_, {})) {
      for (bool ended = false; !ended && !rest_.empty();) ended = trim(take_until(rest_, '\n')) == end;
    }
  }

  void end_word() {
    if (!word_) return;
    if (use_ == Use::argument) command_.words.push_back(*word_);
    if (use_ == Use::written_file) command_.written_files.push_back(*word_);
    if (use_ == Use::here_document) here_documents_.push_back(*word_);
    word_.reset();
    use_ = Use::argument;
  }

  void end_command() {
    end_word();
    if (!command_.words.empty() || !command_.written_files.empty())
      commands_.push_back(std::exchange(command_, {}));
  }

  std::string_view rest_;
  std::vector<SimpleCommand> commands_;
  SimpleCommand command_;
  std::optional<std::string> word_;
  Use use_ = Use::argument;
  std::vector<std::string> here_documents_;
};

}  // namespace

std::vector<SimpleCommand> split_commands(std::string_view script) {
  return Splitter(script).split();
}

bool is_interpreter(std::string_view word) {
  static const auto names = split("sh bash dash zsh ksh python node perl ruby php", ' ');
  return std::ranges::count(names, trim(word.substr(word.rfind('/') + 1), "0123456789.")) > 0;
}

std::vector<std::string> files_run_by(std::string_view script) {
  std::vector<std::string> files;
  for (const SimpleCommand& command : split_commands(script)) {
    bool is_interpreted = false;
    for (const std::string& word : command.words) {
      if (word == "exec" || word == "env" || word.contains('=') || word.starts_with('-')) continue;
      if (word.contains('/') || is_interpreted) files.push_back(word);
      if (std::exchange(is_interpreted, true) || !(is_interpreter(word) || word == ".")) break;
    }
  }
  return files;
}

}  // namespace tgrun
