"""A fault that is a file's text, and a fix that does as the file says."""

import time

from notgreen.access import files
from notgreen.model.fixes import Fix, Preview, judged
from notgreen.readings.budgets import BudgetFile
from notgreen.readings.calls import call
from notgreen.readings.probes import Outcome, Probe


def probe(path):
    return Probe(name="toy", panes=("budgets",), read=call(read, path))


def read(scope, path):
    used = len(files.read_text(path))
    sizes = {"used": used, "cap": 3, "injected": min(used, 3)}
    names = {"system": "toy", "owner": "", "subject": "toy", "path": str(path), "counted": ""}
    return Outcome(readings=[BudgetFile(**names, **sizes, offers={"compact": call(Obey, path)})])


class Obey(Fix):
    def __init__(self, scope, path):
        self.path = path

    def preview(self, options):
        return Preview(
            target="toy", steps=[], lock=str(self.path), fingerprint=self.path.read_text()
        )

    def run(self, options, work):
        order = self.path.read_text()
        work.backed_up(self.path, "leave it")
        work.step("Begin")
        while order == "wait" and not self.path.with_name("go").exists():
            time.sleep(0.02)
        if order == "raise":
            raise KeyError(order)
        if order == "spoil":
            self.path.unlink()
            self.path.mkdir()
        elif order != "pretend":
            self.path.write_text("")
        return judged(work, work.look(), "done")
