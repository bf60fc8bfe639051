#include "runtime/machine/history/commit_message.hpp"

#include <gtest/gtest.h>

#include "runtime/machine/history/commit_style.hpp"
#include "runtime/machine/history/work_description.hpp"

namespace tgrun {
namespace {

std::string restyled(const std::vector<std::string>& history, std::string_view subject,
                     const std::string& path = "src/net/socket.c") {
  return CommitStyle::of_subjects(history).restyle(subject, {path});
}

std::string subject_for_prompt(const std::string& prompt) {
  return describe_work({.id = "t", .prompt = prompt, .deps = {"api"}}, "", {{"100644", "100644", "", "a.py"}})
      .subject;
}

TEST(CommitMessage, ItClosesNoIssueAndHoldsNoLogin) {
  EXPECT_EQ(harmless_text("Fixes #3. Closes: issue o/r#4; see #5.", {}),
            "Fixes what is in #3. Closes: issue what is in o/r#4; see #5.");
  EXPECT_FALSE(harmless_text("From https://me:hunter2pw@host.example/x", {}).contains("hunter2pw"));
}

TEST(CommitStyle, TakesTypesAreasAndCaseFromTheHistory) {
  EXPECT_EQ(restyled({"feat: add x"}, "Add a timeout"), "feat: add a timeout");
  EXPECT_EQ(restyled({"feat: add x"}, "Explain it", "README.md"), "docs: explain it");
  EXPECT_EQ(restyled({"feat: add x"}, "perf(net)!: pool sockets"), "perf(net)!: pool sockets");
  EXPECT_EQ(restyled({"net: Close it", "docs: Say so", "ui: Draw"}, "feat: add a timeout"),
            "net: Add a timeout");
  EXPECT_EQ(restyled({"[ui] draw it"}, "Add a timeout"), "[net] add a timeout");
  EXPECT_EQ(restyled({"Add x.", "Fix y.", "Drop z."}, "feat: add a timeout"), "Add a timeout.");
  EXPECT_EQ(restyled({"add x", "fix y", "drop z"}, "TLS is on"), "TLS is on");
}

TEST(CommitStyle, LeavesASubjectAloneWhereTheHistorySaysLittle) {
  EXPECT_EQ(restyled({"first"}, "Add a timeout"), "Add a timeout");
  EXPECT_EQ(restyled({"First"}, "feat: add a timeout"), "feat: add a timeout");
}

TEST(CommitBody, WrappingMakesNoTrailer) {
  const std::string start(70, 'x');
  EXPECT_EQ(as_commit_body(start + " Signed-off-by: A"), start + " Signed-off-by:\nA");
  EXPECT_EQ(as_commit_body("## Why\n\n\n  reviewed-by : B\n---\n```\ncode\n```"), "Why\n\n    code");
}

TEST(CommitBody, ControlsHideNeitherASecretNorATrailer) {
  EXPECT_EQ(harmless_text("key 4f9a8b7c\x01"
                          "6d5e4f3a2b1c",
                          {"4f9a8b7c6d5e4f3a2b1c"}),
            "key [redacted]");
  EXPECT_EQ(as_commit_body(harmless_text("Acked\xE2\x80\x8B-by: A", {})), "");
}

TEST(WorkDescription, TakesOnlyTheMessageOutOfAReport) {
  EXPECT_EQ(without_message_blocks("Done.\n```commit\nAdd x\n```\nBye"), "Done.\nBye");
  EXPECT_EQ(without_message_blocks("Done.\n**Commit message:**\n\n```commit\nAdd x\n```\n"), "Done.\n");
  EXPECT_EQ(without_message_blocks("## Commit message\n```\nAdd x\n```\n```c\nint x;\n```"),
            "```c\nint x;\n```");
  for (const std::string_view report : {"", "```commit\nAdd x\n```", "Cut:\n```commit\nAdd x\n\n",
                                        "An example:\n````\n```commit\nAdd x\n```\n````\n"})
    EXPECT_EQ(without_message_blocks(report), report);
}

TEST(WorkDescription, AListOfFilesFollowsTheCommitAndProseDoesNot) {
  const auto moved = [](const CommitMessage& message) {
    const CommitMessage now = with_current_files(message, {{"100644", "100644", "", "lib/b.c"}});
    return now.subject + '|' + now.body;
  };
  EXPECT_EQ(moved({"Add a.c, b.c", "This changes a.c,\nb.c."}), "Update lib/b.c|This changes lib/b.c.");
  EXPECT_EQ(moved({"fix: update b.c.", "This changes b.c."}), "fix: update lib/b.c.|This changes lib/b.c.");
  EXPECT_EQ(moved({"Speed up b.c", "This changes b.c and 3 more."}), "Speed up b.c|This changes lib/b.c.");
  EXPECT_EQ(moved({"Update b.c", "This changes b.c, which was slow."}),
            "Update b.c|This changes b.c, which was slow.");
}

TEST(WorkDescription, FindsTheMessageThatAReportLabels) {
  EXPECT_EQ(message_in_report("Done.\n\n**Commit message:**\n```\nAdd x\n\nWhy.\n```\nBye")
                .value_or(CommitMessage())
                .body,
            "Why.");
  EXPECT_EQ(message_in_report("Commit message: Add x").value_or(CommitMessage()).subject, "Add x");
  EXPECT_FALSE(message_in_report("Commit messages are short here."));
  EXPECT_TRUE(message_of_commits({}, "Add a timeout\n\nCalls hung."));
  EXPECT_FALSE(message_of_commits({"wip"}, "All tests pass."));
}

TEST(WorkDescription, ASubjectIsNeverCutOff) {
  EXPECT_EQ(subject_for_prompt("Read #api first. Add a client. Test it."), "Add a client");
  EXPECT_EQ(subject_for_prompt("Add " + std::string(90, 'x')), "Update a.py");
  EXPECT_EQ(subject_for_prompt("#api"), "Update a.py");
}

}  // namespace
}  // namespace tgrun
