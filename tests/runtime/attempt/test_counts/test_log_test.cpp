#include "runtime/attempt/test_counts/test_log.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "runtime/attempt/test_counts/junit_report.hpp"
#include "runtime/attempt/test_counts/verbose_go.hpp"
#include "tests/support/scratch.hpp"

namespace tgrun::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// "passed failed skipped errors", and whether it was cut off.
std::string told(const TestEvidence& evidence) {
  if (!evidence.counts) return "none";
  const TestCounts& counts = *evidence.counts;
  return fmt::format("{} {} {} {}{}", counts.passed, counts.failed, counts.skipped, counts.errors,
                     counts.is_cut_off ? " cut" : "");
}

class TestLog : public ::testing::Test {
 protected:
  [[nodiscard]] TestEvidence evidence(std::string_view script, std::string_view output,
                                      bool is_clean = true) const {
    const TestCommand command = read_test_command(script, tree.root());
    return must(
        read_test_log(tree.write("log", output),
                      {command, tree.root(), go_verbosity_for(script, command, tree.root()), is_clean}));
  }
  [[nodiscard]] std::string clean(std::string_view script, std::string_view output) const {
    return told(evidence(script, output));
  }
  [[nodiscard]] std::string red(std::string_view script, std::string_view output) const {
    return told(evidence(script, output, false));
  }

  Scratch tree;
};

const std::string pytest_banner = "===== test session starts =====\n";
const std::string heading_rule = std::string(70, '=') + '\n';

TEST_F(TestLog, PytestCountsAFailedSubtestApartFromItsTest) {
  EXPECT_EQ(red("pytest", pytest_banner + "SUBFAILED(i=1) a.py::t\nSUBFAILED(i=2) a.py::t\nFAILED a.py::u\n"
                                          "== 3 failed, 4 passed, 2 skipped, 1 xfailed, 1 xpassed, 1 error, "
                                          "9 subtests passed in 61.20s (0:01:01) ==\n"),
            "5 1 3 3");
}

TEST_F(TestLog, ColoursAndCarriageReturnsChangeNothing) {
  EXPECT_EQ(clean("make", "wait\r\x1b[32m\x1b[1m2 passed\x1b[0m\x1b[32m in 0.01s\x1b[0m\r\n"), "2 0 0 0");
}

TEST_F(TestLog, VeryQuietPytestIsCountedByItsProgress) {
  EXPECT_EQ(clean("pytest -qq", "..s. [ 80%]\n.    [100%]\n"), "4 0 1 0");
  EXPECT_EQ(clean("make", ".. [100%]\n... [3/3]\n"), "5 0 0 0");
  EXPECT_EQ(clean("pytest -qq", "..s. [ 80%]\n"), "3 0 1 0 cut");
  EXPECT_EQ(clean("pytest -q", "...\n"), "3 0 0 0");
  EXPECT_EQ(clean("pytest -q", "..."), "0 0 0 0 cut");
}

TEST_F(TestLog, UnittestCountsEachFailedTestOnce) {
  std::string output = ".FFEEE\n";
  for (const char* heading :
       {"FAIL: test_a (m.T.test_a) (i=1)", "FAIL: test_a (m.T.test_a) (i=2)", "ERROR: test_a (m.T.test_a)",
        "ERROR: setUpClass (m.U)", "ERROR: n (unittest.loader._FailedTest.n)"})
    output += heading_rule + heading + '\n';
  EXPECT_EQ(red("python3 -m unittest", output + "Ran 3 tests in 0.002s\n\nFAILED (failures=2, errors=3)\n"),
            "1 1 0 2");
}

TEST_F(TestLog, ASkippedClassTakesNoPassFromUnittest) {
  EXPECT_EQ(clean("python3 -m unittest", "s.\n---\nRan 1 test in 0.000s\n\nOK (skipped=1)\n"), "1 0 1 0");
  EXPECT_EQ(clean("make", "Ran 3 tests in 0.000s\n\nOK (expected failures=1)\n"), "2 0 1 0");
}

TEST_F(TestLog, GoCountsTestsAndSubtestsAndPackagesThatDoNotBuild) {
  EXPECT_EQ(red("go test ./...",
                "=== RUN   TestA\nno line feed--- PASS: TestA (0.00s)\n=== RUN   TestB\n=== RUN   TestB/x\n"
                "    b_test.go:5: --- FAIL: TestQuoted (0.00s)\n--- FAIL: TestB (0.00s)\n    --- FAIL: "
                "TestB/x (0.00s)\n"
                "    --- SKIP: TestB/y (0.00s)\nFAIL\nFAIL\tm/a\t0.005s\n?   \tm/b\t[no test "
                "files]\nFAIL\tm/c [build failed]\nFAIL\n"),
            "1 2 1 1");
}

TEST_F(TestLog, AGoPackageThatGivesNoVerdictWasCutOffUnlessItSaysThatItSkips) {
  const std::string good = "=== RUN   TestA\n--- PASS: TestA (0.00s)\nPASS\nok  \tm/a\t(cached)\n";
  EXPECT_EQ(clean("go test ./...", "ok  \tm\t0.002s\n"), "0 0 0 0 cut");
  EXPECT_EQ(clean("make", good + "ok  \tm/b\t0.002s\n"), "1 0 0 0 cut");
  EXPECT_EQ(clean("make", good + "no database, skipping\nok  \tm/b\t0.002s\n"), "1 0 1 0");
}

TEST_F(TestLog, GoWithoutNamesGivesNoCountsButHidesNoFailure) {
  const std::string failed = "--- FAIL: TestA (0.00s)\nFAIL\nFAIL\tm\t0.002s\n";
  EXPECT_EQ(clean("make", "ok  \tm\t0.002s\n?   \tm/b\t[no test files]\n"), "none");
  EXPECT_EQ(red("make", failed), "none");
  EXPECT_EQ(clean("make", failed), "0 1 0 0");
}

TEST_F(TestLog, GoAsJson) {
  const auto event = [](std::string_view action, std::string_view package, std::string_view rest) {
    return fmt::format(R"({{"Time":"now","Action":"{}","Package":"{}",{}}})", action, package, rest) + '\n';
  };
  const std::string good = event("pass", "a", R"("Test":"TestA")") +
                           event("output", "a", R"("Output":"PASS\n")") +
                           event("pass", "a", R"("Elapsed":0)");
  EXPECT_EQ(clean("go test -json ./...", good), "1 0 0 0");
  EXPECT_EQ(clean("go test -json ./...", good + event("pass", "b", R"("Elapsed":0)")), "1 0 0 0 cut");
  EXPECT_EQ(red("go test -json ./...", event("fail", "a", R"("Test":"TestA")") +
                                           event("fail", "a", R"("Elapsed":0)") +
                                           event("fail", "b", R"("Elapsed":0)")),
            "0 1 0 1");
}

TEST_F(TestLog, CargoAddsUpItsBinaries) {
  const std::string docs =
      "running 0 tests\n\ntest result: ok. 0 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out\n";
  EXPECT_EQ(
      clean("cargo test",
            "running 3 tests\ntest result: ok. 2 passed; 0 failed; 1 ignored; 0 measured; 4 filtered out\n" +
                docs),
      "2 0 1 0");
  EXPECT_EQ(clean("cargo test", "running 1 test\n" + docs), "0 0 0 0 cut");
  EXPECT_EQ(clean("./own-tests", "running 3 tests\nall fine\n"), "none");
}

TEST_F(TestLog, CtestCountsNoSkippedTestAsPassed) {
  EXPECT_EQ(red("ctest",
                "Test project /b\n1/4 Test #1: a ....***Skipped   0.00 sec\n2/4 Test #2: b ....***Not Run "
                "(Disabled)   0.00 sec\n"
                "3/4 Test #3: c ....***Failed    0.00 sec\n7 failed in 0.10s\n67% tests passed, 1 tests "
                "failed out of 3\n"),
            "1 1 2 0");
  EXPECT_EQ(clean("ctest", "Test project /b\n100% tests passed out of 2\n"), "2 0 0 0");
  EXPECT_EQ(clean("ctest", "Test project /b\nNo tests were found!!!\n"), "0 0 0 0");
}

std::string node_summary(std::string_view mark, int passed, int failed) {
  return fmt::format(
      "{0} tests 9\n{0} pass {1}\n{0} fail {2}\n{0} cancelled 0\n{0} skipped 1\n{0} todo 1\n{0} duration_ms "
      "4.1\n",
      mark, passed, failed);
}

TEST_F(TestLog, ANodeFileThatDoesNotLoadIsAnError) {
  EXPECT_EQ(red("node --test",
                "TAP version 13\n# Subtest: /t/a.js\nnot ok 1 - /t/a.js\n1..1\n" + node_summary("#", 3, 2)),
            "3 1 2 1");
  EXPECT_EQ(red("node --test", "✖ t/a.js (3.1ms)\n" + node_summary("ℹ", 3, 2)), "3 1 2 1");
}

TEST_F(TestLog, ANodeFileThatReportsNoneOfItsTestsWasCutOff) {
  tree.write("cut.js", "const {test} = require('node:test');\ntest('adds', () => {});\n");
  tree.write("plain.js", "require('node:assert').ok(true);\n");
  EXPECT_EQ(clean("npm test", "✔ cut.js (3.1ms)\n✔ plain.js (2ms)\n" + node_summary("ℹ", 2, 0)),
            "1 0 2 0 cut");
  EXPECT_EQ(clean("node --test --test-name-pattern=x", "✔ cut.js (3.1ms)\n" + node_summary("ℹ", 2, 0)),
            "2 0 2 0");
  EXPECT_EQ(clean("npm test", "TAP version 13\n# Subtest: one\nok 1 - one\n"), "0 0 0 0 cut");
  EXPECT_EQ(clean("npm test", "TAP version 13\n# Subtest: one\nok 1 - one\n1..1\n# time=3ms\n"), "none");
}

TEST_F(TestLog, Jest) {
  EXPECT_EQ(red("npx jest",
                "  ● Test suite failed to run\nTest Suites: 2 failed, 2 total\n"
                "Tests:       1 failed, 1 skipped, 1 todo, 4 passed, 7 total\n"),
            "4 1 2 1");
  EXPECT_EQ(clean("npm test", "PASS ./a.test.js\n  ●  process.exit called with \"0\"\n"), "0 0 0 0 cut");
  EXPECT_EQ(clean("npm test", "No tests found, exiting with code 0\n"), "0 0 0 0");
}

TEST_F(TestLog, Vitest) {
  const std::string banner = " RUN  v3.0.0 /t\n";
  EXPECT_EQ(red("npm test",
                banner + "⎯⎯ Failed Suites 2 ⎯⎯\n Test Files  3 failed (3)\n"
                         "      Tests  1 failed | 4 passed | 1 skipped | 1 todo (7)\n     Errors  1 error\n"),
            "4 1 2 3");
  EXPECT_EQ(clean("npm test", banner), "0 0 0 0 cut");
}

TEST_F(TestLog, SeveralRunsAddUpAndARetryCountsOnce) {
  const std::string first = ".F [100%]\n1 failed, 1 passed in 0.10s\n";
  EXPECT_EQ(clean("make", first + "Ran 2 tests in 0.001s\n\nOK\n. [100%]\n1 passed in 0.10s\n"), "4 1 0 0");
  EXPECT_EQ(clean("pytest -q || pytest -q --lf", first + ". [100%]\n1 passed in 0.10s\n"), "2 0 0 0");
  EXPECT_EQ(clean("pytest -q || pytest -q", first + ".. [100%]\n2 passed in 0.10s\n"), "2 0 0 0");
}

TEST_F(TestLog, WhatATestPrintsIsNotCounted) {
  const std::string inner = pytest_banner + "== 5 failed in 0.10s ==\n";
  const std::string outer_end = "== 2 passed in 0.20s ==\n";
  EXPECT_EQ(clean("make", pytest_banner + "a.py " + inner + "Ran 1 test in 0.1s\n\nFAILED (failures=1)\n" +
                              outer_end),
            "2 0 0 0");
  EXPECT_EQ(clean("make", pytest_banner + "== 5 failed in 0.10s ==\n" + outer_end), "2 0 0 0");
  EXPECT_EQ(red("make",
                "F. [100%]\n---- Captured stdout call ----\nFFF [100%]\n3 failed in 0.10s\n1 failed, 1 "
                "passed in 0.20s\n"),
            "1 1 0 0");
  EXPECT_EQ(clean("pytest -q -s", inner + "2 passed in 0.20s\n"), "2 0 0 0");
  EXPECT_EQ(clean("python3 -m unittest",
                  "Ran 2 tests in 0.1s\n\nOK\nRan 1 test in 0.1s\n\nFAILED (failures=1)\n" + inner),
            "2 0 0 0");
  EXPECT_EQ(clean("go test",
                  "=== RUN   TestA\n--- FAIL: TestInner (0.00s)\nFAIL\tx\t0.1s\n--- PASS: TestA "
                  "(0.10s)\nPASS\nok  \tm\t0.2s\n"),
            "1 0 0 0");
}

TEST_F(TestLog, ARunnerThatPlainlyStartsOwesASummary) {
  for (const char* script :
       {"pytest -q", "cd a && A=1 timeout 60 .venv/bin/python -B -m unittest", "uv run pytest 2>&1 | tee log",
        "sh -c 'npx vitest run'", "cargo +nightly test", "pytest || { echo no; exit 1; }",
        "pytest -q || pytest --lf", "rm x || true\nnode --test", "pytest --version && pytest"})
    EXPECT_EQ(clean(script, ""), "0 0 0 0 cut") << script;
  EXPECT_EQ(clean("pytest -q a && pytest -q b", "1 passed in 0.10s\n"), "1 0 0 0 cut");
  EXPECT_EQ(red("pytest", "pytest: not found\n"), "none");
}

TEST_F(TestLog, AScriptPromisesItsRunnersButExcusesNothing) {
  tree.write("plain.sh", "#!/bin/sh\nset -e\npytest -q\n");
  tree.write("lenient.sh", "pytest -q || true\n");
  EXPECT_EQ(clean("sh plain.sh", ""), "0 0 0 0 cut");
  EXPECT_EQ(clean("./lenient.sh", "1 failed in 0.10s\n"), "0 1 0 0");
}

TEST_F(TestLog, OtherCommandsOweNone) {
  for (const char* script :
       {"pytest --version", "pytest --collect-only", "go vet ./...", "go test -c", "go test -run '^$' ./...",
        "cargo test --no-run", "ctest -N", "ctest -Q", "pytest -q >/dev/null", "{ pytest; } >log",
        "pytest | head -1", "make test", "if test -d t; then pytest; fi", "test ! -d t || pytest",
        "jest --json", "echo pytest", "pip install pytest", "test -d t || exit 0; pytest"})
    EXPECT_EQ(clean(script, ""), "none") << script;
  EXPECT_EQ(clean("pip install . && pytest --co -q", "3 tests collected in 0.01s\n"), "none");
  EXPECT_EQ(clean("jest --passWithNoTests", "No tests found, exiting with code 0\n"), "none");
}

TEST_F(TestLog, TheCommandMaySayWhatAFailureMeans) {
  for (const char* script :
       {"! pytest", "! make test", "pytest || true", "pytest && lint || :", "pytest | grep '1 failed'",
        "pytest || test $? = 1", "cat old.log", "if pytest; then exit 1; fi"})
    EXPECT_EQ(clean(script, "1 failed in 0.10s\n"), "none") << script;
  for (const char* script :
       {"make clean || true; make test", "yarn test", "make test | tail -3", "sh check.sh"})
    EXPECT_EQ(clean(script, "1 failed in 0.10s\n"), "0 1 0 0") << script;
}

TEST_F(TestLog, TheFailureNamesTheRunnerAndTheCause) {
  EXPECT_EQ(evidence("make", "1 passed in 0.10s\n").failure, "");
  EXPECT_EQ(evidence("make", "2 failed in 0.10s\n").failure,
            "it exited with 0, but pytest reported 2 failed tests");
  EXPECT_THAT(evidence("make", "2 skipped in 0.10s\n").failure,
              HasSubstr("pytest reported only skipped tests"));
  EXPECT_THAT(evidence("pytest", "2 tests collected in 0.10s\n").failure, HasSubstr("no test ran"));
  EXPECT_THAT(evidence("make", pytest_banner).failure, HasSubstr("before pytest had reported"));
  EXPECT_THAT(evidence("pytest -q", "1 passed in 0.10s\n!!! _pytest.outcomes.Exit: enough !!!\n").failure,
              HasSubstr("before pytest had reported"));
}

TEST(VerboseGo, LeavesAMakefileAloneThatUsesTheFlags) {
  const Scratch tree;
  const auto verbosity = [&](std::string_view script) {
    return go_verbosity_for(script, read_test_command(script, tree.root()), tree.root());
  };
  EXPECT_EQ(verbosity("make test"), GoVerbosity::unknown);
  tree.write("go.mod", "module m\n");
  EXPECT_EQ(verbosity("make test"), GoVerbosity::asked_for);
  tree.write("Makefile", "test:\n\tgo build $(GOFLAGS)\n");
  EXPECT_EQ(verbosity("make test"), GoVerbosity::unknown);
  EXPECT_EQ(verbosity("go test ./..."), GoVerbosity::certain);
  EXPECT_EQ(verbosity("go test ./... | sort"), GoVerbosity::unknown);
}

TEST(VerboseGo, KeepsTheUsersFlags) {
  const Scratch home;
  const std::string stored = "GOENV=" + home.write("env", "GOFLAGS=-tags=a\n").native();
  std::vector<std::string> environment{stored};
  make_go_verbose(environment);
  EXPECT_THAT(environment, ElementsAre(stored, "GOFLAGS=-tags=a -test.v"));
  environment = {"GOFLAGS=-race", stored};
  make_go_verbose(environment);
  EXPECT_THAT(environment, ElementsAre(stored, "GOFLAGS=-race -test.v"));
}

TEST(VerboseGo, TheExcerptHasWhatFailedAndWhatNeverEnded) {
  const Scratch folder;
  const Path log = folder.write(
      "log",
      "=== RUN   TestA\nchatter\n--- PASS: TestA (0.00s)\n=== RUN   TestB\n    b_test.go:3: wrong\n"
      "--- FAIL: TestB (0.00s)\n=== RUN   TestC\npanic: timed out\nFAIL\tm\t0.1s\n");
  EXPECT_EQ(must(excerpt_of_go_failures(log, 1000)),
            "--- FAIL: TestB (0.00s)\n    b_test.go:3: wrong\npanic: timed out\nFAIL\tm\t0.1s\n");
}

class Junit : public ::testing::Test {
 protected:
  [[nodiscard]] TestEvidence read(std::string_view xml) const {
    folder.write("tree/r.xml", xml);
    return report.read();
  }

  Scratch folder;
  JunitReport report{folder / "tree", folder / "tree", "r.xml"};
  std::string green = "<testsuite><testcase/></testsuite>";
};

TEST_F(Junit, CountsEachCaseOnce) {
  EXPECT_EQ(
      told(read(
          R"(<testsuites tests="99"><testsuite tests="99"><testcase><system-out><![CDATA[<failure/>]]></system-out></testcase>
      <testcase><failure/><failure/><error/></testcase><testcase><error/></testcase><testcase status="disabled"/>
      <testcase><skipped type="todo"/><failure/></testcase></testsuite><testsuite tests="3" errors="1"/></testsuites>)")),
      "3 1 2 2");
}

TEST_F(Junit, AMissingOrBrokenOrEmptyReportIsRed) {
  EXPECT_THAT(report.read().failure, HasSubstr("its report r.xml was not written"));
  EXPECT_THAT(read("<testsuite>\n<testcase/>").failure, HasSubstr("is broken in line 2"));
  EXPECT_THAT(read("").failure, HasSubstr("is broken"));
  EXPECT_THAT(read("<html/>").failure, HasSubstr("is not JUnit XML"));
  EXPECT_THAT(read("<testsuites/>").failure, HasSubstr("no test ran"));
}

TEST_F(Junit, AnOldReportIsKeptAndDoesNotCount) {
  folder.write("tree/r.xml", green);
  folder.write("tree/old.xml", green);
  report.name = "*.xml";
  must(report.mark_as_old());
  EXPECT_THAT(report.read().failure, HasSubstr("is from before the check"));
  EXPECT_EQ(told(read(green)), "1 0 0 0");
  EXPECT_EQ(folder.read("tree/old.xml"), green);
}

TEST_F(Junit, NothingOutsideTheTreeIsReadOrTouched) {
  const Path outside = folder.write("r.xml", green);
  const auto written = last_write_time(outside);
  create_directory(folder / "tree");
  create_directory_symlink(folder.root(), folder / "tree/link");
  for (const char* name : {"link/r.xml", "../r.xml", outside.c_str()}) {
    report.name = name;
    must(report.mark_as_old());
    EXPECT_THAT(report.read().failure, HasSubstr("leads out of the tree")) << name;
  }
  EXPECT_EQ(last_write_time(outside), written);
}

}  // namespace
}  // namespace tgrun::testing
