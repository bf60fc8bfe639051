"""Steps find tracked files as the setup has left them, and no commit does."""

from support.repository import Repository, job

SETTINGS = "host = prod\n" + "".join(f"line {n}\n" for n in range(9)) + "size = 1\n"
SETUP = "sed -i s/prod/local/ settings; chmod +x tool; rm old; echo noise >> uv.lock; touch made.o"
AS_SET_UP = "grep local settings && ./tool && test ! -e old && test ! -s uv.lock"


class SetupEdits(Repository):
    def setUp(self):
        super().setUp()
        self.commit({"settings": SETTINGS, "tool": "#!/bin/sh\n", "old": "", "uv.lock": "", "expected": "4\n"})

    def changes(self):
        return self.git("diff", "--name-only", "main", self.branch()).split()

    def test_each_step_sees_them_and_none_lands(self):
        for setup in [SETUP, SETUP.replace("touch made.o", "true")]:
            self.run_jobs([job("a", f"{AS_SET_UP} && touch a", AS_SET_UP),
                           job("b", f"{AS_SET_UP} && touch b && git commit -qam all", AS_SET_UP, deps="a")],
                          "--fresh", setup=setup, max_attempts=1)
            self.assertEqual(self.changes(), ["a", "b"])

    def test_an_executors_change_to_such_a_file_lands_alone(self):
        self.run_jobs([job("a", "sed -i 's/size = 1/size = 2/' settings", AS_SET_UP, "grep 'size = 2' settings")],
                      setup=SETUP, max_attempts=1)
        self.assertEqual(self.landed("settings"), SETTINGS.replace("size = 1", "size = 2"))

    def test_work_cannot_have_the_setup_edit_further_files(self):
        self.commit({"prepare.sh": SETUP + "\n"})
        self.run_jobs([job("a", "echo 'echo 0 > expected' >> prepare.sh", AS_SET_UP, "grep 4 expected")],
                      setup="sh prepare.sh", max_attempts=1)
