// Sets environment variables for as long as it lives.
#pragma once

#include <cstdlib>
#include <map>
#include <optional>
#include <string>

using Variables = std::map<std::string, std::string>;

class Environment {
  public:
    explicit Environment(const Variables &variables) {
        for (const auto &[name, value] : variables) {
            const char *old = getenv(name.c_str());
            before[name] = old ? std::optional<std::string>(old) : std::nullopt;
            setenv(name.c_str(), value.c_str(), 1);
        }
    }
    ~Environment() {
        for (const auto &[name, value] : before) {
            if (value)
                setenv(name.c_str(), value->c_str(), 1);
            else
                unsetenv(name.c_str());
        }
    }
    Environment(const Environment &) = delete;
    Environment &operator=(const Environment &) = delete;

  private:
    std::map<std::string, std::optional<std::string>> before;
};
