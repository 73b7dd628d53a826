"""The console as a person uses it: typed at, on a terminal."""

import fcntl
import os
import select
import termios
import unittest
from pathlib import Path

from steering import PATIENCE, PHASM, ConsoleTest, tell

PROMPT = "(phasm) "
UP, LEFT, INTERRUPT, END_OF_INPUT = "\x1b[A", "\x1b[D", "\x03", "\x04"


class Terminal(ConsoleTest):
    def setUp(self):
        super().setUp()
        self.program = self.linked()
        tell(self.program, "add 1 2")
        self.terminal, other_end = os.openpty()
        self.addCleanup(os.close, self.terminal)
        self.process = self.start(
            [PHASM, "console"],
            {"TERM": "xterm", "EDITRC": os.devnull},
            **dict.fromkeys(["stdin", "stdout", "stderr"], other_end),
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(other_end)
        self.assertRegex(self.type(""), r"add +original")

    def is_editing(self):
        return not termios.tcgetattr(self.terminal)[3] & termios.ICANON

    def interrupt(self):
        status = Path(f"/proc/{self.process.pid}/status")
        self.eventually(lambda: "(sleeping)" in status.read_text())
        return self.type(INTERRUPT)

    def type(self, keys, until=f"\n{PROMPT}"):
        """Returns what the screen gets."""
        os.write(self.terminal, keys.encode())
        shown = ""
        while until not in shown:
            self.assertTrue(select.select([self.terminal], [], [], PATIENCE)[0], shown)
            shown += os.read(self.terminal, 4096).decode().replace("\r", "")
        if until.endswith(PROMPT):
            self.eventually(self.is_editing)
        return shown

    def test_tab_completes_commands_modes_variables_and_files(self):
        self.assertIn("add is in summary mode", self.type("mo\tsu\t\n"))
        self.assertIn("sum may be off by 2", self.type("to\ts\t2\n"))
        self.assertNotIn("phasm:", self.type("sel\t\t\n"))
        self.assertIn("resume  replace  ranges  rollback", self.type("r\t", until=f"{PROMPT}r"))
        (self.home / "headers").mkdir()
        (self.home / "headers" / "only.h").touch()
        self.type("ep\tf --h\the\t\t\n")
        self.type(UP, until="replace f --header headers/only.h")

    def test_lines_can_be_edited_and_recalled_and_a_failure_is_not_the_end(self):
        self.assertIn('there is no command "lst"', self.type("lst\n"))
        self.assertRegex(self.type(f"{UP}{LEFT}{LEFT}i\n"), r"add +original")
        self.assertIn("step [CALLS]: pause after", self.type("help step\n"))
        os.write(self.terminal, END_OF_INPUT.encode())
        self.assertEqual(self.process.wait(PATIENCE), 0)
        self.assertFalse(self.is_editing())

    def test_ctrl_c_drops_a_line_and_stops_a_wait(self):
        self.type("nonsense", until="nonsense")
        self.interrupt()
        self.type("pause\n", until="\n")
        self.eventually(lambda: tell(self.program, "mode") != 0)
        self.assertIn("stopped waiting; the program is running", self.interrupt())
        self.assertEqual(tell(self.program, "add 2 2"), 4)
        os.write(self.terminal, b"quit\n")
        self.assertEqual(self.process.wait(PATIENCE), 0)


if __name__ == "__main__":
    unittest.main()
