"""The errors and warnings that segkit raises on purpose."""


class SegkitError(ValueError):
    """Bad input. The message names the cause and the remedy, in one line."""


class NotFittedError(SegkitError, AttributeError):
    """An estimator was used before `fit`."""


class MissingExtraError(SegkitError):
    """The job needs an optional dependency that is not installed."""

    @classmethod
    def for_job(cls, job: str, extra: str) -> "MissingExtraError":
        return cls(f'{job} needs the {extra} extra: pip install ".[{extra}]" in segkit\'s folder')


class SegkitWarning(UserWarning):
    """The result is right, but is not all that was asked for."""
