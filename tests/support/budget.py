"""The smallest fault that has a real fix: a file over its `[[budget]]`."""

ID = "budgets/budget/notes.md"
LONG = "The garage code is in the drawer.\n" * 10
SHORT = "Short.\n"


def plant_budget(home, text=LONG, before="", after=""):
    home.configure(f'{before}\n[[budget]]\npath = "~/notes.md"\nmax_chars = 100\n{after}')
    return home.write("notes.md", text)
