#include "runtime/attempt/workers/provider_access.hpp"

#include <array>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/attempt/workers/acp_command.hpp"
#include "runtime/attempt/workers/adapters.hpp"
#include "runtime/attempt/workers/built_in.hpp"
#include "runtime/attempt/workers/settings_file.hpp"
#include "runtime/base/json/json_reader.hpp"
#include "runtime/base/text/ascii.hpp"
#include "runtime/base/text/words.hpp"
#include "runtime/machine/process/env_file.hpp"
#include "runtime/machine/reach/toolchains.hpp"
#include "runtime/machine/reach/variables.hpp"

namespace tgrun {
namespace {

struct KnownProvider {
  std::string_view name;  ///< As opencode has it.
  std::string_view variables;
  std::string_view hosts;  ///< Those of its API and its login.
};

constexpr auto known_providers = std::to_array<KnownProvider>({
    {"anthropic", "ANTHROPIC_* CLAUDE_CODE_OAUTH_TOKEN",
     "api.anthropic.com platform.claude.com console.anthropic.com"},
    {"openai", "OPENAI_* CODEX_API_KEY", "api.openai.com *.api.openai.com chatgpt.com auth.openai.com"},
    {"google", "GEMINI_* GOOGLE_API_KEY GOOGLE_GENERATIVE_AI_* GOOGLE_GEMINI_*",
     "generativelanguage.googleapis.com"},
    {"opencode", "OPENCODE_API_KEY", "opencode.ai"},
    {"openrouter", "OPENROUTER_*", "openrouter.ai"},
    {"azure", "AZURE_OPENAI_* AZURE_API_* AZURE_RESOURCE_NAME", ""},
    {"github-copilot", "", "api.github.com *.githubcopilot.com"},
    {"cerebras", "CEREBRAS_*", "api.cerebras.ai"},
    {"deepseek", "DEEPSEEK_*", "api.deepseek.com"},
    {"fireworks-ai", "FIREWORKS_*", "api.fireworks.ai"},
    {"groq", "GROQ_*", "api.groq.com"},
    {"mistral", "MISTRAL_*", "api.mistral.ai"},
    {"togetherai", "TOGETHER_*", "api.together.xyz"},
    {"xai", "XAI_*", "api.x.ai"},
    {"ollama", "OLLAMA_*", ""},
});

class AccessFinder {
 public:
  AccessFinder(const WorkerSpec& worker, Environment environment)
      : worker_(&worker), environment_(std::move(environment)) {}

  ProviderAccess find() && {
    switch (kind_behind(*worker_)) {
      case WorkerKind::claude: for_claude(); break;
      case WorkerKind::codex: for_codex(); break;
      case WorkerKind::gemini: for_gemini(); break;
      case WorkerKind::opencode: for_opencode(); break;
      case WorkerKind::openai:
      case WorkerKind::anthropic: for_built_in(); break;
      case WorkerKind::command: for_command(); break;
      case WorkerKind::acp:
      case WorkerKind::callback: break;
    }
    if (worker_->kind == WorkerKind::acp) for_acp();
    add_base_urls(fmt::to_string(fmt::join(worker_->args, "\n")));
    for (const Variable& variable : worker_->env) add_urls(value_of(variable.name));
    for (const Variable& variable : fitting(access_.variables)) follow(variable);
    access_.proxy = environment_.find("https_proxy").value_or(value_of("HTTPS_PROXY"));
    return std::move(access_);
  }

 private:
  [[nodiscard]] std::string value_of(const std::string& name) const {
    return environment_.find(name).value_or("");
  }
  [[nodiscard]] bool is_on(const std::string& name) const {
    return !value_of(name).empty() && !is_one_of(value_of(name), "0 false");
  }

  [[nodiscard]] std::vector<Variable> fitting(std::string_view patterns) const {
    std::vector<Variable> variables;
    for (const std::string& entry : environment_.entries()) {
      std::string_view value = entry;
      std::string name(take_until(value, '='));
      if (fits_one_of(name, patterns)) variables.push_back({std::move(name), std::string(value)});
    }
    return variables;
  }

  void add_variables(std::string_view patterns) { access_.variables.append(patterns) += ' '; }

  void add_hosts(std::string_view names) {
    constexpr std::uint16_t https_port = 443;
    for (const std::string_view name : split(names, ' ')) {
      if (const auto host = parse_address(name))
        access_.hosts.push_back({host->host, host->port == 0 ? https_port : host->port});
    }
  }

  void add_urls(std::string_view text) {
    for (const Url& url : urls_in(text)) access_.hosts.push_back(url.address);
  }

  /// Settings name other addresses too, such as those of MCP servers.
  void add_base_urls(std::string_view settings) {
    for (const std::string_view line : split(settings, '\n')) {
      if (!trim(line).starts_with('#') && contains_any(to_lower(line), {"base_url", "base-url", "api-base"}))
        add_urls(line);
    }
  }

  void add_provider(std::string_view name) {
    if (name == "amazon-bedrock") add_bedrock();
    if (name.starts_with("google-vertex")) add_vertex();
    if (name == "ollama") add_hosts("localhost:11434");
    if (name == "lmstudio") add_hosts("localhost:1234");
    const auto* const known = std::ranges::find(known_providers, name, &KnownProvider::name);
    if (known == known_providers.end()) return;
    add_variables(known->variables);
    add_hosts(known->hosts);
  }

  void add_providers_with_a_variable() {
    for (const KnownProvider& provider : known_providers) {
      if (!fitting(provider.variables).empty()) add_provider(provider.name);
    }
  }

  void follow(const Variable& variable) {
    const auto& [name, value] = variable;
    if (contains_any(name, {"URL", "ENDPOINT", "_BASE", "HOST"})) add_urls(value);
    if (name == "OLLAMA_HOST" && !value.contains('/'))
      add_hosts(value.contains(':') ? value : value + ":11434");
    if (name.ends_with("_RESOURCE_NAME") || name == "ANTHROPIC_FOUNDRY_RESOURCE")
      add_hosts(fmt::format("{0}.openai.azure.com {0}.services.ai.azure.com", value));
    if (std::error_code error; value.starts_with('/') && is_regular_file(Path(value), error))
      access_.paths.emplace_back(value);
  }

  void add_bedrock() {
    add_variables("AWS_*");
    const Path folder = users_home(environment_) / ".aws";
    access_.paths.push_back(folder);
    std::set<std::string> regions{"us-east-1", value_of("AWS_REGION"), value_of("AWS_DEFAULT_REGION")};
    const std::string config = read_file(folder / "config").value_or("");
    for (std::string_view line : split(config, '\n')) {
      if (trim(take_until(line, '=')).ends_with("region")) regions.emplace(trim(line));
    }
    regions.erase("");
    add_hosts("sts.amazonaws.com");
    for (const std::string& region : regions) {
      for (const char* service : {"bedrock", "bedrock-runtime", "sts", "oidc", "portal.sso"})
        add_hosts(fmt::format("{}.{}.amazonaws.com", service, region));
    }
  }

  void add_vertex() {
    add_variables("GOOGLE_* GCLOUD_PROJECT CLOUD_ML_REGION VERTEX_*");
    access_.paths.push_back(users_home(environment_) / ".config/gcloud/application_default_credentials.json");
    add_hosts(
        "oauth2.googleapis.com sts.googleapis.com iamcredentials.googleapis.com aiplatform.googleapis.com "
        "us-central1-aiplatform.googleapis.com us-east5-aiplatform.googleapis.com");
    for (const Variable& region :
         fitting("CLOUD_ML_REGION VERTEX_REGION_* GOOGLE_*_LOCATION VERTEX_LOCATION"))
      add_hosts(region.value + "-aiplatform.googleapis.com");
  }

  /// A CLI's settings in JSON. They last until the next call.
  JsonValue read_json(const Path& file) {
    SettingsFile settings;
    return parser_.parse(settings.read(file) ? settings.text() : "{}");
  }

  void for_claude() {
    add_provider("anthropic");
    add_variables(
        "CLAUDE_* DISABLE_* MCP_* MAX_*_TOKENS BASH_*_MS BASH_MAX_* API_TIMEOUT_MS USE_BUILTIN_RIPGREP");
    for (const Path& file : {state_folder_of(claude_home, environment_) / "settings.json",
                             Path("/etc/claude-code/managed-settings.json")}) {
      const JsonValue settings = read_json(file);
      access_.helper.append(json_text(settings["apiKeyHelper"])) += '\n';
      const auto variables = json_as<simdjson::dom::object>(settings["env"]);
      if (!variables) continue;
      for (const auto variable : *variables)
        environment_.set(std::string(variable.key), std::string(json_text((*variables)[variable.key])));
    }
    if (is_on("CLAUDE_CODE_USE_BEDROCK")) add_bedrock();
    if (is_on("CLAUDE_CODE_USE_VERTEX")) add_vertex();
  }

  void for_codex() {
    add_provider("openai");
    add_variables("CODEX_*");
    const Path state = state_folder_of(codex_home, environment_);
    std::string settings = fmt::format("{}\n", fmt::join(worker_->args, "\n"));
    for (const Path& file : find_paths(state, "*config.toml"))
      settings += read_file(file).value_or("") + '\n';
    add_base_urls(settings);
    bool is_in_headers = false;
    bool is_in_server = false;
    for (std::string_view line : split(settings, '\n')) {
      line = trim(line);
      if (line.starts_with('[')) {
        is_in_headers = line.contains("env_http_headers");
        is_in_server = line.starts_with("[mcp_servers");
      }
      if (line == "--oss" ||
          (line.starts_with("model_provider") && contains_any(line, {"oss", "ollama", "lmstudio"})))
        add_hosts("localhost:11434 localhost:1234");
      if (is_in_server || line.starts_with('#') ||
          !(is_in_headers || contains_any(line, {"env_key", "env_http_headers"})))
        continue;
      const std::string words = replace_all(replace_all(line, "'", "\""), "=", "\"");
      for (const std::string_view word : split(words, '"')) {
        if (is_variable_name(word)) add_variables(word);
      }
    }
    for (const Variable& variable : read_env_file(state / ".env"))
      environment_.set(variable.name, variable.value);
  }

  void for_gemini() {
    load_gemini_env_file(state_folder_of(gemini_home, environment_), environment_);
    add_provider("google");
    add_variables("GOOGLE_CLOUD_* GOOGLE_GENAI_* CODE_ASSIST_*");
    add_hosts("oauth2.googleapis.com cloudcode-pa.googleapis.com www.googleapis.com");
    const JsonValue settings = read_json(state_folder_of(gemini_home, environment_) / "settings.json");
    if (is_on("GOOGLE_GENAI_USE_VERTEXAI") ||
        json_text(settings["security"]["auth"]["selectedType"]) == "vertex-ai")
      add_vertex();
  }

  /// opencode's settings say `{env:NAME}` and `{file:PATH}` for what they take from elsewhere.
  void add_opencode_provider(std::string_view settings) {
    add_urls(settings);
    for (std::string_view rest : split(settings, '{')) {
      if (consume(rest, "env:")) {
        const std::string name(take_until(rest, '}'));
        add_variables(name);
        add_urls(value_of(name));
      } else if (consume(rest, "file:")) {
        access_.paths.push_back(expand_path(take_until(rest, '}'), environment_));
      }
    }
  }

  void for_opencode() {
    add_variables("OPENCODE_*");
    add_hosts("models.dev");
    const Path config = folder_named_by("XDG_CONFIG_HOME", ".config", environment_) / "opencode";
    const Path cache = folder_named_by("XDG_CACHE_HOME", ".cache", environment_) / "opencode";
    access_.paths.insert(access_.paths.end(), {config, cache, value_of("OPENCODE_CONFIG_DIR")});
    std::vector all{value_of("OPENCODE_CONFIG_CONTENT")};
    for (const Path& file : {Path(value_of("OPENCODE_CONFIG")), config / "opencode.jsonc",
                             config / "opencode.json", config / "config.json"})
      all.push_back(json_source(read_json(file)));

    std::string model = worker_->model;
    for (const std::string& settings : all) {
      if (model.empty()) model = json_text(parser_.parse(settings)["model"]);
    }
    const std::string provider = model.substr(0, model.find('/'));
    for (const std::string& settings : all) {
      const JsonValue providers = parser_.parse(settings)["provider"];
      add_opencode_provider(json_source(provider.empty() ? providers : providers[provider]));
    }
    if (provider.empty()) {
      // It takes the one that was last used, which may be any that it has a key or a login for.
      add_providers_with_a_variable();
      add_provider("opencode");
      const std::string logins = read_file(login_file_of(opencode_home, environment_)).value_or("");
      for (const KnownProvider& known : known_providers) {
        if (logins.contains(fmt::format("\"{}\"", known.name))) add_provider(known.name);
      }
      return;
    }
    add_provider(provider);
    if (std::ranges::count(known_providers, provider, &KnownProvider::name) > 0) return;
    const JsonValue listed = parser_.parse(read_file(cache / "models.json").value_or(""))[provider];
    add_urls(json_text(listed["api"]));
    for (const JsonValue& name : json_items(listed["env"])) add_variables(json_text(name));
  }

  void for_built_in() {
    add_variables(key_variable_of(*worker_));
    add_urls(worker_->base_url.empty() ? fmt::format("https://api.{}.com", name_of(worker_->kind))
                                       : worker_->base_url);
  }

  /// It gets no key but the one that it names, and with that the hosts of the key's provider.
  void for_acp() {
    add_variables(worker_->api_key_env);
    add_urls(worker_->base_url);
    add_base_urls(worker_->run);
    for (const KnownProvider& provider : known_providers) {
      if (worker_->base_url.empty() && fits_one_of(worker_->api_key_env, provider.variables))
        add_hosts(provider.hosts);
    }
  }

  void for_command() {
    add_providers_with_a_variable();
    add_base_urls(worker_->run);
    if (worker_->run.contains("ollama")) add_provider("ollama");
  }

  const WorkerSpec* worker_;
  Environment environment_;
  ProviderAccess access_;
  JsonParser parser_;
};

}  // namespace

ProviderAccess provider_access(const WorkerSpec& worker, Environment environment) {
  return AccessFinder(worker, std::move(environment)).find();
}

}  // namespace tgrun
