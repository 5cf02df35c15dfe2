"""Money and tokens, put the same way everywhere."""


def dollars(amount: float) -> str:
    """What rounds to no cent is not shown as nothing."""
    return "under $0.01" if 0 < amount < 0.005 else f"${amount:,.2f}"


def rounded(number: float) -> str:
    """950, 5.1k, 310k, 1.2M."""
    for unit in ("", "k", "M", "B"):
        if number < 999.5 or unit == "B":
            break
        number /= 1000
    return f"{number:.1f}{unit}" if unit and number < 9.95 else f"{number:.0f}{unit}"


def amount(number: int, units: str) -> str:
    """1 entry, 2,400 characters."""
    one = f"{units[:-3]}y" if units.endswith("ies") else units.removesuffix("s")
    return f"{number:,} {one if number == 1 else units}"
