"""The errors and warnings that segkit raises on purpose."""


class SegkitError(ValueError):
    """Bad input. The message names the cause and the remedy, in one line.

    Example:
        >>> segkit.KMeans(0).fit([[1], [2]])
        Traceback (most recent call last):
        segkit.errors.SegkitError: k (n_clusters) must be a whole number of at least 1, not 0
    """


class UsageError(SegkitError):
    """What was asked for contradicts itself, whatever the files hold."""


class NotNumbersError(SegkitError, TypeError):
    """An array holds something other than numbers."""


class NotFittedError(SegkitError, AttributeError):
    """An estimator was used before `fit`."""


class MissingExtraError(SegkitError):
    """The job needs an optional dependency that is not installed."""

    @classmethod
    def for_job(cls, job: str, extra: str) -> "MissingExtraError":
        return cls(f'{job} needs the {extra} extra: pip install ".[{extra}]" in segkit\'s folder')


class SegkitWarning(UserWarning):
    """The result is right, but is not all that was asked for.

    Example:
        >>> import warnings
        >>> with warnings.catch_warnings(action="ignore", category=segkit.SegkitWarning):
        ...     len(segkit.KMeans(5).fit([[1], [2]]).cluster_centers_)
        2
    """


def cause_of(error: Exception) -> str:
    """Return one line about a failure that segkit did not raise itself."""
    if isinstance(error, MemoryError):
        return "out of memory"
    if isinstance(error, ImportError) and "libGL" in str(error):
        return (
            "OpenCV needs libGL, which this machine lacks; run: "
            "pip uninstall -y opencv-python && pip install opencv-python-headless"
        )
    return str(error) if isinstance(error, OSError | ImportError) else repr(error)


def follows_interruption(error: BaseException | None) -> bool:
    """Whether an error came of Ctrl-C, which can leave a lock or an import half done."""
    while error is not None and not isinstance(error, KeyboardInterrupt):
        error = error.__context__
    return error is not None
