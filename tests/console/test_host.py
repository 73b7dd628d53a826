"""The console is off unless asked for, is the user's alone, and does the program no harm."""

import os
import signal
import stat
import unittest
from pathlib import Path

from steering import LINKED, PATIENCE, PHASM, ConsoleTest, read, tell, write


def server_threads(program):
    names = Path(f"/proc/{program.pid}/task").glob("*/comm")
    return [name for name in names if name.read_text() == "phasm-console\n"]


class Opening(ConsoleTest):
    def test_it_is_off_unless_asked_for(self):
        program = self.linked("")
        tell(program, "add 1 2")
        self.assertNotIn("libphasm_agent", Path(f"/proc/{program.pid}/maps").read_text())
        self.assertEqual(tell(program, "sockets"), 0)
        self.assertFalse(self.sockets.exists())
        self.assertIn("PHASM_CONSOLE=1", self.console("--wait", "0", status=1)[1])

    def test_a_program_can_open_it_and_close_it(self):
        program = self.linked("")
        for _ in range(2):
            self.assertEqual(tell(program, "configure 1"), 0)
            console = self.attach()
            self.assertEqual(len(server_threads(program)), 1)
            self.assertEqual(tell(program, "configure 0"), 0)
            self.assertEqual((tell(program, "sockets"), list(self.sockets.iterdir())), (0, []))
            self.assertIn("closed its console", self.finish(console, 1, "list\n")[1])

    def test_only_the_user_can_open_the_socket_and_it_goes_with_the_program(self):
        program = self.start([LINKED], {"PHASM_CONSOLE": "1"}, umask=0)
        tell(program, "calls")
        paths = [self.sockets, *self.sockets.iterdir()]
        self.assertEqual([stat.S_IMODE(path.stat().st_mode) for path in paths], [0o700, 0o600])
        self.finish(program)
        self.assertEqual(list(self.sockets.iterdir()), [])

    def test_a_folder_that_is_not_safe_is_refused_by_both_and_the_program_goes_on(self):
        (self.home / "open").mkdir()
        (self.home / "open").chmod(0o777)
        (self.home / "link").symlink_to(self.home)
        for folder, cause in [
            ("open", "no one else can write in"),
            ("link/", "no link"),
            ("x" * 100, "too long for a socket"),
            ("missing/below", "cannot make the console's folder"),
        ]:
            with self.subTest(folder):
                program = self.linked("pause", PHASM_CONSOLE_DIR=folder)
                self.assertEqual(tell(program, "add 1 2"), 3)
                self.assertRegex(self.finish(program)[1], f"{cause}.*Going on without a console")
                console = self.start([PHASM, "console"], {"PHASM_CONSOLE_DIR": folder})
                self.assertIn(cause, self.finish(console, 1)[1])

    def test_of_several_programs_it_takes_the_one_that_is_meant(self):
        dead, idle, first = self.linked(), self.linked(), self.linked()
        dead.kill()
        dead.wait()
        tell(first, "add 1 2")
        self.assertIn("add", self.commands("list")[0])
        self.assertFalse((self.sockets / f"{dead.pid}.socket").exists())
        self.assertIn("no surrogate yet", self.console(idle.pid, "-c", "list")[0])
        self.assertIn("add", self.console(os.getpid(), "-c", "list")[0])
        tell(idle, "fill")
        errors = self.console("console_linked", status=1)[1]
        for program in (idle, first):
            self.assertIn(f"{program.pid} (console_linked)", errors)
        self.assertIn('no program "other"', self.console("other", "--wait", "0", status=1)[1])

    def test_a_console_waits_for_the_program_and_keeps_a_second_out(self):
        console = self.start([PHASM, "console", "--json", "--wait", PATIENCE])
        self.eventually(self.sockets.exists)
        self.linked()
        self.ask(console, "list")
        self.assertIn("has a console already", self.commands("list", status=1)[1])
        self.ask(console, "list")


class Harmless(ConsoleTest):
    def paused(self, *lines):
        program = self.linked("pause")
        for line in lines:
            tell(program, line)
        write(program, "add 1 2")
        console = self.attach()
        self.ask(console, "pause")
        return program, console

    def test_a_console_that_is_killed_leaves_the_program_running(self):
        program, console = self.paused()
        console.kill()
        self.assertEqual(read(program), 3)
        console = self.attach()
        write(console, "step 2")
        self.assertEqual(tell(program, "add 2 2"), 4)
        console.kill()
        self.assertEqual([tell(program, "add 2 3") for _ in range(3)], [5] * 3)
        self.finish(program)

    def test_a_paused_program_still_gets_its_signals(self):
        for lines, status in [([], -signal.SIGTERM), (["handle"], signal.SIGTERM)]:
            program, console = self.paused(*lines)
            program.terminate()
            self.finish(program, status)
            self.assertIn("has ended", self.finish(console, 1, "print\n")[1])

    def test_the_server_takes_no_signal(self):
        program = self.linked()
        self.attach()
        self.assertEqual(tell(program, "signal"), signal.SIGUSR1)

    def test_a_program_may_end_while_a_console_waits(self):
        program = self.linked()
        console = self.attach()
        write(console, "wait 5")
        self.assertEqual(self.finish(program), ("", ""))
        self.assertIn("has ended", self.finish(console, 1)[1])

    def test_a_forked_child_has_no_console_and_leaves_the_parent_its_own(self):
        # To a child, whatever another thread held is a leak.
        program = self.linked("pause", LSAN_OPTIONS="detect_leaks=0")
        console = self.attach()
        self.assertEqual((tell(program, "sockets"), tell(program, "fork")), (2, 0))
        write(program, "add 5 5")
        self.ask(console, "pause")
        self.finish(console)
        self.assertEqual(read(program), 10)
        self.commands("list")

    def test_a_program_may_take_the_descriptors_for_its_own_files(self):
        program = self.linked()
        console = self.attach()
        socket = self.sockets / f"{program.pid}.socket"
        os.link(socket, self.home / "old")  # so that the new one cannot have its inode
        tell(program, "take")
        self.eventually(lambda: not socket.samefile(self.home / "old"))
        self.finish(console, 1, "list\n")
        self.commands("list")
        self.assertEqual(tell(program, "taken"), 256 - 3)

    def test_a_program_ends_with_its_last_thread(self):
        self.finish(self.linked(), given="add 1 2\nleave\n")
        self.assertEqual(list(self.sockets.iterdir()), [])


if __name__ == "__main__":
    unittest.main()
