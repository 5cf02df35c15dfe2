"""A page, as `notgreen inside --json` prints it."""

import json


class Shown(dict):
    @classmethod
    def by(cls, done):
        assert done.returncode == 0, done.stderr
        return cls(json.loads(done.stdout)["page"])

    def part(self, name):
        (found,) = [part for part in self["parts"] if part["name"] == name]
        return found

    @property
    def statuses(self):
        return {part["name"]: part["status"] for part in self["parts"]}

    @property
    def history(self):
        """Oldest first."""
        return [(each["status"], each["text"]) for each in self.part("History")["parts"][::-1]]

    def got_and_lost(self, name):
        return [each["text"] for each in self.part(name)["parts"]]

    def size(self, *left_out):
        parts = [each for each in self["parts"] if each["name"] not in left_out]
        return sum(each["size"] or 0 for each in parts if each["unit"] == "characters")
