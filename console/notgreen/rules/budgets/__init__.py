"""Budgets: does what is stored reach the prompt, and is there room for more?"""

from collections.abc import Iterator

from notgreen.model.findings import Finding
from notgreen.readings.budgets import BudgetFile, BudgetTotal, StartUpContext
from notgreen.rules.base import Moment, Readings
from notgreen.rules.budgets.files import judge_file
from notgreen.rules.budgets.start_up import judge_start_up
from notgreen.rules.budgets.totals import judge_total


def judge(readings: Readings, moment: Moment) -> Iterator[Finding]:
    yield from (moment.judged(judge_file, file) for file in readings.of(BudgetFile))
    yield from (judge_total(total, moment) for total in readings.of(BudgetTotal))
    yield from (judge_start_up(each, moment) for each in readings.of(StartUpContext))
