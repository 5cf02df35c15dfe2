"""Textual's palette crashes when it pages through a list that has no room for one line."""

from textual.command import CommandList, CommandPalette


class Palette(CommandPalette):
    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        paging = action == "command_list" and parameters[0] in ("page_down", "page_up")
        return not paging or bool(self.query_one(CommandList).scrollable_content_region)
