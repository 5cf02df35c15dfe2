"""Homes for Claude Code, with the state that each file should get.

tests/upstream/test_claude_code.py holds these against the real program. In a text, {mark} stands
for a word that only that file holds. Paths start at the home, and sessions run in `project`.
"""

import json
import re
from dataclasses import dataclass, field

ARRIVES = ("ok", "near", "over")
MEMORY = "{project}/memory/MEMORY.md"
USER, SHARED = ".claude/settings.json", "project/.claude/settings.json"
LOCAL = "project/.claude/settings.local.json"


@dataclass
class Case:
    files: dict
    """A state, or a state and a text. No row is expected where the state is None."""
    settings: dict = field(default_factory=dict)
    env: dict = field(default_factory=dict)
    links: dict = field(default_factory=dict)
    cwd: str = "project"
    approved: bool = False

    def plant(self, home, listed=True):
        """Returns the marker word and the state of each file."""
        stores = {
            name.rpartition("/")[2]: f".claude/projects/{slug(home / name)}"
            for name in ("project", "project/sub")
        }
        planted = {}
        for number, (name, spec) in enumerate(self.files.items()):
            state, text = spec if isinstance(spec, tuple) else (spec, "{mark}")
            path, mark = home / name.format(**stores), f"heron{number}wing"
            if isinstance(text, str):
                text = text.replace("{mark}", mark).encode()
            write(path, text if isinstance(text, bytes) else text(mark))
            planted[path] = mark, state
        for name, value in self.settings.items():
            text = value if isinstance(value, str) else json.dumps(value)
            write(home / name, text.replace("{home}", str(home)).encode())
        for name, target in self.links.items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).symlink_to(home / target)
        (home / self.cwd).mkdir(parents=True, exist_ok=True)
        (home / ".claude").mkdir(exist_ok=True)
        entry = {"hasClaudeMdExternalIncludesApproved": self.approved}
        projects = {str(home / self.cwd): entry} if listed else {}
        write(home / ".claude.json", json.dumps({"projects": projects}).encode())
        return planted


def slug(path):
    return re.sub("[^a-zA-Z0-9]", "-", str(path))


def write(path, raw):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(raw)


def lines(count, line="- a note"):
    return f"{line}\n" * count


_MENTIONS = {
    "stop.md": ("See @stop.md.", "ok"),
    "comma.md": ("@comma.md, and so on", "ok"),
    "bracket.md": ("(see @bracket.md)", "ok"),
    "bold.md": ("**@bold.md**", "ok"),
    "my file.md": ("@my\\ file.md", "ok"),
    "part.md": ("@part.md#part", "ok"),
    "bare": ("# @bare", "ok"),
    "data.json": ("> @./data.json", "ok"),
    "a_b_c.md": ("- @a_b_c.md", "ok"),
    "after.md": ("<!-- a comment --> @after.md", "ok"),
    "paper.pdf": ("@paper.pdf", "unused"),
    "notes.markdown": ("@notes.markdown", "unused"),
    "tight.md": ("(@tight.md)", None),
    "mail.md": ("sam@mail.md", None),
    "escaped.md": ("\\@escaped.md", None),
    "span.md": ("`see @span.md`", None),
    "tildes.md": ("~~~\n@tildes.md\n~~~", None),
    "indented.md": ("    @indented.md", None),
    "comment.md": ("<!--\n@comment.md\n-->", None),
    "html.md": ("<div>\n@html.md\n</div>", None),
}
_USUAL = {".claude/CLAUDE.md": "ok", "project/CLAUDE.md": "ok"}
_REPOSITORY = {"project/.git/HEAD": "ref: refs/heads/main\n"}
_WORKTREE = {
    "project/.git/worktrees/w/commondir": "../..\n",
    "project/.git/worktrees/w/gitdir": "{home}/project/.claude/worktrees/w/.git\n",
    "project/.claude/worktrees/w/.git": "gitdir: {home}/project/.git/worktrees/w\n",
}
_OUTSIDE = {"project/CLAUDE.md": ("ok", "{mark} @../team.md"), ".claude/CLAUDE.md": "ok"}
_LINKS = {"project/.claude/rules/link.md": "shelf/rule.md", "project/CLAUDE.local.md": "shelf/l.md"}
_NO_MEMORY = "CLAUDE_CODE_DISABLE_AUTO_MEMORY"

CASES = {
    "every place": Case(
        _USUAL
        | dict.fromkeys(["CLAUDE.md", "CLAUDE.local.md", ".claude/rules/deep/mine.md"], "ok")
        | dict.fromkeys(["project/.claude/CLAUDE.md", "project/CLAUDE.local.md", MEMORY], "ok")
        | {"project/AGENTS.md": "off", "project/sub/CLAUDE.md": None}
    ),
    "rules": Case(
        {
            "project/.claude/rules/a/b.md": "ok",
            "project/.claude/rules/all.md": ("ok", '---\npaths: "**"\n---\n{mark}'),
            "project/.claude/rules/some.md": ("off", "---\npaths:\n  - src/*.ts\n---\n{mark}"),
            "project/.claude/rules/star.md": ("off", "---\npaths: **/*.ts\n---\n{mark} @../x.md"),
            "project/.claude/x.md": "ok",
            "project/.claude/rules/plain.txt": None,
        }
    ),
    "AGENTS.md alone": Case(
        {".claude/CLAUDE.md": "ok", "AGENTS.md": "ok", "project/AGENTS.md": "ok"}
    ),
    "AGENTS.md imported": Case(
        {"project/CLAUDE.md": ("ok", "{mark}\n@AGENTS.md"), "project/AGENTS.md": "ok"}
    ),
    "mentions": Case(
        {"project/CLAUDE.md": ("ok", "\n\n".join(["{mark}", *(m for m, _ in _MENTIONS.values())]))}
        | {f"project/{name}": state for name, (_, state) in _MENTIONS.items()}
    ),
    "hops": Case(
        {"project/CLAUDE.md": ("ok", "{mark} @1.md"), "project/5.md": "dropped"}
        | {f"project/{n}.md": ("ok", f"{{mark}} @{n + 1}.md @CLAUDE.md") for n in range(1, 5)}
    ),
    "outside": Case(
        _OUTSIDE
        | {".claude/CLAUDE.md": ("ok", "{mark} @~/mine.md"), "mine.md": "ok"}
        | {"team.md": "dropped", "shelf/rule.md": "dropped", "shelf/l.md": "ok"},
        links=_LINKS,
    ),
    "outside and approved": Case(
        _OUTSIDE | {"team.md": "ok", "shelf/rule.md": "ok", "shelf/l.md": "ok"},
        links=_LINKS,
        approved=True,
    ),
    "sizes": Case(
        {
            "project/CLAUDE.md": ("ok", "{mark} " + "word " * 9_000),
            "project/CLAUDE.local.md": ("over", "{mark} " + "word " * 31_000),
            "project/.claude/CLAUDE.md": ("dropped", "{mark} " + "word " * 840_000),
        }
    ),
    "sizes with an older model": Case(
        {"project/CLAUDE.md": ("over", "{mark} " + "word " * 9_000)},
        {USER: {"model": "claude-haiku-4-5"}},
    ),
    "excluded": Case(
        _USUAL
        | {"project/.claude/rules/a.md": "off", "project/CLAUDE.local.md": "off", MEMORY: "ok"},
        {
            USER: {"claudeMdExcludes": ["**/rules/**", "CLAUDE.md", "**/MEMORY.md"]},
            LOCAL: {"claudeMdExcludes": ["{home}/*/CLAUDE.{local,other}.md"]},
        },
    ),
    "all off": Case(
        dict.fromkeys([*_USUAL, MEMORY], "off"), env={"CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1"}
    ),
    "memory off in the project": Case(
        _USUAL | {MEMORY: "off"}, {SHARED: {"autoMemoryEnabled": False}}
    ),
    "memory off in a file that is ignored": Case(
        {MEMORY: "ok"}, {SHARED: {"autoMemoryEnabled": False, "cleanupPeriodDays": 0}}
    ),
    "memory off by yes": Case({MEMORY: "off"}, env={_NO_MEMORY: "yes"}),
    "memory off by on": Case({MEMORY: "off"}, {LOCAL: {"env": {_NO_MEMORY: "on"}}}),
    "memory on by 0": Case({MEMORY: "ok"}, {USER: {"autoMemoryEnabled": False}}, {_NO_MEMORY: "0"}),
    "memory moved by the project": Case(
        {MEMORY: "off", "moved/MEMORY.md": ("truncated", lines(299) + "{mark}")},
        {LOCAL: {"autoMemoryDirectory": "~/moved"}},
    ),
    "memory moved by the user": Case(
        {MEMORY: "off", "moved/MEMORY.md": "ok"}, {USER: {"autoMemoryDirectory": "{home}/moved"}}
    ),
    "memory moved to a relative path": Case(
        {MEMORY: "ok", "moved/MEMORY.md": None}, {USER: {"autoMemoryDirectory": "moved"}}
    ),
    "subfolder of a repository": Case(
        {MEMORY: "ok", "{sub}/memory/MEMORY.md": "unused", "project/sub/CLAUDE.md": "ok"}
        | {"project/CLAUDE.md": ("ok", "{mark} @up.md"), "project/up.md": "dropped"},
        _REPOSITORY,
        cwd="project/sub",
    ),
    "worktree": Case(
        {MEMORY: "ok", "project/CLAUDE.md": None, "project/CLAUDE.local.md": "ok"}
        | {"project/.claude/worktrees/w/CLAUDE.md": "ok"},
        _REPOSITORY | _WORKTREE,
        cwd="project/.claude/worktrees/w",
    ),
    "Japanese memory": Case({MEMORY: ("ok", lines(150, "鷺" * 101) + "{mark}")}),
    "emoji count twice": Case({MEMORY: ("truncated", lines(150, "🐦" * 101) + "{mark}")}),
    "memory at 25,000": Case({MEMORY: ("near", lines(100, "x" * 248) + "y" * 89 + " {mark}")}),
    "memory at 25,001": Case({MEMORY: ("truncated", lines(100, "x" * 248) + "y" * 90 + " {mark}")}),
    "memory with comments": Case(
        {
            MEMORY: (
                "near",
                f"---\n{lines(15, '# a')}---\n<!--\n{lines(20)}-->\n\n{lines(199)}{{mark}}",
            )
        }
    ),
    "memory one line over": Case(  # the model is told how the first lost line begins
        {MEMORY: ("truncated", lines(100) + "<!-- a -->\n" + lines(100) + "x " * 50 + "{mark}")}
    ),
    "UTF-16 without a mark": Case(
        {
            MEMORY: ("ok", lambda mark: mark.encode("utf-16-le")),
            "project/CLAUDE.md": ("unreadable", lambda mark: mark.encode("utf-16-le")),
        }
    ),
}
