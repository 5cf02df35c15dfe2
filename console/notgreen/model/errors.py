"""The two ways in which a read can come to nothing."""


class Unreadable(Exception):
    """Something is there and cannot be judged. The message names the cause, for a person."""


class Absent(Exception):
    """There is nothing to read, and that is no fault. The message says where we looked."""
