"""An SQLite database lands whole and as one file, whatever its program has left beside it."""

import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from support.repository import Repository, job


class WriteAheadLogs(Repository):
    """The server is ended with its database open, so the row is only in the log."""

    SERVER = """import os, sqlite3, sys, time
os.makedirs(os.path.dirname(sys.argv[1]), exist_ok=True)
db = sqlite3.connect(sys.argv[1], isolation_level=None)
db.executescript("pragma journal_mode=wal; create table if not exists items(name)")
open(os.environ["TMPDIR"] + "/up", "w")
while not os.path.exists("order.o"):
    time.sleep(0.01)
db.execute("insert into items values ('apple')")
os.remove("order.o")
time.sleep(600)
"""
    ORDER = "touch order.o work; while test -e order.o; do sleep 0.01; done"

    def setUp(self):
        super().setUp()
        with closing(sqlite3.connect(self.work / "shop.db")) as db:
            db.executescript("pragma journal_mode=wal; create table items(name)")
        self.commit({"server.py": self.SERVER})

    def ignore_logs(self):
        self.commit({".gitignore": (self.work / ".gitignore").read_text() + "\n*-wal\n*-shm\n"})

    def serving(self, path):
        return {"db": {"run": f"python3 server.py {path}", "ready": "test -e $TMPDIR/up"}}

    def items_in(self, file):
        with closing(sqlite3.connect(file)) as db:
            return [name for name, in db.execute("select name from items")]

    def assert_lands(self, path):
        self.assertEqual(set(self.git("diff", "--name-only", "HEAD", self.branch()).split()), {path, "work"})
        self.tgrun("apply")
        self.assertEqual(self.items_in(self.work / path), ["apple"])

    def test_a_tracked_database_lands_as_one_file(self):
        self.run_jobs([job("a", self.ORDER)], services=self.serving("./shop.db"))
        self.assert_lands("shop.db")

    def test_also_if_git_ignores_the_log(self):
        self.ignore_logs()
        self.run_jobs([job("a", self.ORDER)], services=self.serving("./shop.db"))
        self.assert_lands("shop.db")

    def test_also_if_the_server_was_the_executors_own(self):
        self.run_jobs([job("a", f"python3 server.py db/new/shop.db & {self.ORDER}; kill -9 $!")])
        self.assert_lands("db/new/shop.db")

    def test_one_that_is_only_read_is_no_change(self):
        self.run_jobs([job("a", "touch work", prompt="Describe shop.db.")], services=self.serving("./shop.db"))
        self.assertEqual(self.git("diff", "--name-only", "HEAD", self.branch()).split(), ["work"])

    def test_the_copy_of_one_that_does_not_land_is_whole(self):
        self.ignore_logs()
        errors = self.run_jobs([job("a", self.ORDER)], services=self.serving("db/own.db")).stderr
        self.assertEqual(self.items_in(Path(re.search(r"below (.*)\. If not", errors)[1]) / "db/own.db"), ["apple"])

    def test_a_link_is_not_written_through(self):
        before = (self.work / "shop.db").read_bytes()
        self.run_jobs([job("a", f"python3 server.py ./own.db & {self.ORDER}; kill -9 $!; mv own.db-wal link-wal; "
                                f"ln -s {self.work}/shop.db link")])
        self.assertIn("link-wal", self.landed_files())
        self.assertEqual((self.work / "shop.db").read_bytes(), before)

    def test_a_log_that_the_task_names_lands(self):
        work = f"python3 server.py ./crash.db & {self.ORDER}; kill -9 $!"
        self.run_jobs([job("a", work, "test -s crash.db-wal", prompt="Add the fixture crash.db-wal.")])

    def test_one_that_is_named_but_ignored_is_folded(self):
        self.ignore_logs()
        self.run_jobs([job("a", self.ORDER, prompt="Do not commit shop.db-wal.")], services=self.serving("./shop.db"))
        self.assert_lands("shop.db")

    def test_a_setups_rows_are_no_work(self):
        setup = f"python3 server.py ./shop.db & {self.ORDER}; kill -9 $!"
        self.run_jobs([job("a", "grep apple shop.db && touch a", protect="shop.db")], setup=setup)
        self.assertEqual(self.git("diff", "--name-only", "HEAD", self.branch()).split(), ["a"])

    def test_apply_leaves_a_database_that_the_user_has_open(self):
        with closing(sqlite3.connect(self.work / "shop.db", isolation_level=None)) as db:
            db.execute("select name from items").fetchall()
            self.run_jobs([job("a", self.ORDER)], services=self.serving("./shop.db"))
            self.assertIn("is open, or was not closed: shop.db-wal", self.tgrun("apply", expect=1).stderr)
            self.assertTrue(self.exists("shop.db-wal") and not self.exists("work"))
        self.assert_lands("shop.db")

    def test_also_one_that_was_added_by_force_in_an_ignored_folder(self):
        self.commit({".gitignore": (self.work / ".gitignore").read_text() + "\ndb/\n"})
        self.run_jobs([job("a", f"python3 server.py db/shop.db & {self.ORDER}; kill -9 $!; git add -f db/shop.db")])
        self.assert_lands("db/shop.db")

    def test_a_tracked_index_is_no_change(self):
        self.commit({"shop.db-shm": "old"})
        self.run_jobs([job("a", self.ORDER)], services=self.serving("./shop.db"))
        self.assert_lands("shop.db")

    def test_files_that_only_have_such_names_are_work(self):
        names = ["backup", "backup-wal", "backup-shm", "backup-journal"]
        self.commit({"backup": "x" * 600, "backup-shm": "old"})
        (self.work / "backup-wal").write_text("mine")
        self.run_jobs([job("a", "grep mine backup-wal && echo new | tee -a backup backup-shm backup-journal")])
        self.tgrun("apply")
        self.assertEqual([(self.work / name).read_text()[-4:] for name in names], ["new\n", "mine", "new\n", "new\n"])


class RollbackJournals(Repository):
    """The program dies after one transaction, with half of the next one in the database."""

    CRASH = """import os, sqlite3, sys
db = sqlite3.connect("shop.db", isolation_level=None)
db.executescript(sys.argv[1])
os._exit(0)
"""
    HALF = "pragma cache_size=1; begin; update items set name = zeroblob(900)"
    WORK = f"python3 crash.py 'insert into items values (1); {HALF}' && test -s shop.db-journal"

    def setUp(self):
        super().setUp()
        with closing(sqlite3.connect(self.work / "shop.db")) as db, db:
            db.execute("create table items(name)")
            db.executemany("insert into items values (?)", [("x" * 400,)] * 300)
        self.commit({"crash.py": self.CRASH})

    def ignore_journals(self):
        self.commit({".gitignore": (self.work / ".gitignore").read_text() + "\n*-journal\n"})

    def crash(self, script):
        subprocess.run([sys.executable, "crash.py", script], cwd=self.work, check=True)

    def assert_lands_whole(self):
        self.assertEqual(self.git("diff", "--name-only", "HEAD", self.branch()).split(), ["shop.db"])
        self.tgrun("apply")
        with closing(sqlite3.connect(self.work / "shop.db")) as db:
            self.assertEqual(db.execute("pragma integrity_check").fetchall(), [("ok",)])
            self.assertEqual(db.execute("select typeof(name), count(*) from items group by 1").fetchall(),
                             [("integer", 1), ("text", 300)])

    def test_the_unfinished_transaction_is_undone(self):
        self.run_jobs([job("a", self.WORK)])
        self.assert_lands_whole()

    def test_also_if_git_ignores_the_journal(self):
        self.ignore_journals()
        self.run_jobs([job("a", self.WORK)])
        self.assert_lands_whole()

    def test_a_journal_that_is_kept_between_transactions_does_not_land(self):
        self.run_jobs([job("a", "python3 crash.py 'pragma journal_mode=persist; insert into items values (1)'")])
        self.assert_lands_whole()

    def test_nor_does_an_empty_one(self):
        self.run_jobs([job("a", "python3 crash.py 'pragma journal_mode=truncate; insert into items values (1)'")])
        self.assert_lands_whole()

    def test_a_file_that_a_journal_names_is_not_deleted(self):
        name = bytes(self.work / "crash.py")
        (self.work / "ending").write_bytes(name + len(name).to_bytes(4) + sum(name).to_bytes(4) +
                                           bytes.fromhex("d9d505f920a163d7"))
        self.commit({"README": "The ending names crash.py as the journal of several databases."})
        self.run_jobs([job("a", f"{self.WORK} && cat ending >> shop.db-journal")])
        self.assertTrue(self.exists("crash.py"))
        self.assert_lands_whole()

    def test_apply_waits_until_the_users_own_transaction_is_undone(self):
        self.ignore_journals()
        self.run_jobs([job("a", self.WORK)])
        self.crash(self.HALF)
        self.assertIn("is open, or was not closed: shop.db-journal", self.tgrun("apply", expect=1).stderr)
        self.crash("select * from items")
        self.assert_lands_whole()

    def test_and_for_one_that_has_yet_to_write_the_database(self):
        self.run_jobs([job("a", self.WORK)])
        with closing(sqlite3.connect(self.work / "shop.db")) as db:
            db.execute("insert into items values ('mine')")
            self.assertIn("is open, or was not closed: shop.db-journal", self.tgrun("apply", expect=1).stderr)
        self.assert_lands_whole()

    def test_but_not_for_a_journal_that_is_only_kept(self):
        self.run_jobs([job("a", self.WORK)])
        (self.work / "shop.db-journal").write_bytes(bytes(4608))
        self.assert_lands_whole()

    def test_a_half_written_database_is_no_base(self):
        self.ignore_journals()
        self.crash(self.HALF)
        refused = self.run_jobs([job("a", self.WORK)], expect=2)
        self.assertIn("shop.db is in the middle of a transaction", refused.stderr)
        self.crash("select * from items")
        self.run_jobs([job("a", self.WORK)])
        self.assert_lands_whole()

    def test_a_text_with_a_journals_name_is_work(self):
        self.run_jobs([job("a", "echo notes > shop.db-journal")])
        self.assertEqual(self.landed("shop.db-journal"), "notes\n")
