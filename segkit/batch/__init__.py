"""Many files: find the inputs, plan and check the outputs, then run one job per file."""

from segkit.errors import SegkitError


class UsageError(SegkitError):
    """What was asked for contradicts itself, whatever the files hold."""
