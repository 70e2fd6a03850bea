"""Benchmark suites. Each module has `run(data) -> Iterator[Row]`."""
