"""A memory or instruction file in a prompt, beside the file as Budgets reads it today."""

from collections.abc import Iterable
from pathlib import Path

from notgreen.access import files
from notgreen.model.pages import Part
from notgreen.text.wording import count
from notgreen.toolkit.budgets.prompt_files import Loaded, PromptFile, Span, whole, without
from notgreen.toolkit.prompts.parts import IN_A_WORD, text_part

_GOT = "What the model got"
_GAP = "\n[…]\n"
_CHANGED = "The file was saved again after this prompt was made."


def readable(loaded: Iterable[Loaded]) -> list[PromptFile]:
    return [file for file in loaded if isinstance(file, PromptFile)]


def has_changed(file: PromptFile, since: float | None) -> bool:
    status = files.status(Path(file.reading.path), watch=False)
    return bool(since and status and status.st_mtime > since)


def recorded_file(
    name: str, text: str, is_cut: bool, file: PromptFile | None, since: float | None
) -> Part:
    """The runtime has kept the `text` that it took from the file at the time `since`."""
    part = text_part(name, text)
    part.status, part.verdict = ("cut", "warn") if is_cut else ("whole", "ok")
    changed = bool(file and has_changed(file, since))
    absent = _lines_not_in(text, file) if file and (is_cut or changed) else []
    if not absent:
        return part
    lines = count(len(absent), "line")
    if changed:
        part.note = f"{_CHANGED} The model did not get {lines} that it has now."
        part.status, part.verdict = "cut" if is_cut else "older copy", "warn"
    else:
        part.note = f"The model did not get {lines} of it. {_reason(file)}".strip()
    return _split(part, "\n".join(absent))


def measured_file(
    name: str, size: int, full_size: int, file: PromptFile | None, since: float | None
) -> Part:
    """The runtime has kept only how much of the file it took, so the text is today's."""
    if full_size and not size:
        part = absent_file(file, since) if file else Part(name=name, size=0)
        part.status, part.verdict, part.recorded = "dropped", "warn", True
        part.note = f"None of its {full_size:,} characters reached the model. {_reason(file)}"
        return part
    part, is_cut = Part(name=name, size=size, recorded=False), size < full_size
    part.status, part.verdict = ("cut", "warn") if is_cut else ("whole", "ok")
    taken = f"It had {full_size:,} characters. " if is_cut else ""
    if file is None:
        part.recorded, part.note = True, f"{taken}Its text was not kept, and cannot be read now."
    elif file.reading.used != full_size or has_changed(file, since):
        part.note = f"{taken}{_CHANGED} The size is on record, but the text is today's."
        part.text = file.text
    elif is_cut and (file.reading.injected != size or not file.hidden):
        part.note = f"{taken}The limit has changed, so where it was cut is not known."
        part.text = file.text
    else:
        part.note = f"{taken}The size is on record. The text is from the file, which is unchanged."
        part.text = _kept(file) if is_cut else file.text
        if is_cut:
            _split(part, _joined(file, _hidden_words(file)))
    return part


def expected_file(file: PromptFile) -> Part:
    """With no record at all: what a prompt that was made now would get."""
    if not file.reading.injected and file.text:
        return absent_file(file, None)
    name, reading = file.reading.subject, file.reading
    full_size = reading.used if file.hidden else reading.injected
    part = Part(name=name, status="whole", verdict="ok", size=reading.injected, recorded=False)
    part.text, part.note = _kept(file), "This is what a prompt would get from the file today."
    if file.hidden:
        part.status, part.verdict = "cut", "warn"
        part.note = f"It has {full_size:,} characters. {part.note}"
        _split(part, _joined(file, _hidden_words(file)))
    return part


def absent_file(file: PromptFile, since: float | None, usual_reason: str = "") -> Part:
    """One that is there today, and is not in the prompt."""
    left_out = file.reading.left_out
    part = Part(name=file.reading.subject, size=0, text=file.text, recorded=False)
    if left_out and left_out.state == "off":
        part.status, reason = "not loaded", left_out.reason
    elif not left_out and not file.reading.used:
        part.status, reason = "not loaded", "It holds nothing to load."
    elif not left_out and has_changed(file, since):
        part.status, reason = "not loaded", "It was written after this prompt was made."
    elif not left_out and usual_reason:
        part.status, reason = "not loaded", usual_reason
    else:
        part.status, part.verdict, reason = "dropped", "warn", _reason(file)
    part.note = f"The model got none of this text. {reason}".strip()
    return part


def _reason(file: PromptFile | None) -> str:
    if file and file.reading.left_out:
        return file.reading.left_out.reason
    if file and file.reading.room == 0:
        return "The files before it had used up the total."
    if file and file.hidden:
        return f"The limit is {file.reading.limit:,} {file.reading.unit_name}."
    return ""


def _kept(file: PromptFile) -> str:
    return _joined(file, without(whole(file.text)[0], _hidden_words(file)))


def _hidden_words(file: PromptFile) -> list[Span]:
    """A word that a cut runs through counts as lost."""
    text = file.text
    return [
        (len(text[:start].rstrip(IN_A_WORD)), len(text) - len(text[end:].lstrip(IN_A_WORD)))
        for start, end in file.hidden
    ]


def _joined(file: PromptFile, spans: Iterable[Span]) -> str:
    return _GAP.join(file.text[start:end] for start, end in spans)


def _split(part: Part, left_out: str) -> Part:
    got = Part(name=_GOT, size=part.size, text=part.text, recorded=part.recorded)
    lost = text_part("What it did not get", left_out)
    lost.verdict, lost.recorded = "warn", False
    part.text, part.parts = "", [got, lost]
    return part


def _lines_not_in(text: str, file: PromptFile) -> list[str]:
    """Comments and front matter that the runtime takes out are no loss, nor is a mark that it
    puts before each line."""
    sent = {form.strip() for line in text.splitlines() for form in (line, line[1:])}
    spans = without(whole(file.text)[0], sorted(file.asides))
    lines = "".join(file.text[start:end] for start, end in spans).splitlines()
    return [line for line in lines if line.strip() not in sent and any(map(str.isalnum, line))]
