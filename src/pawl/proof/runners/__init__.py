"""One adapter a test runner: `prepare(job)` makes it report, and `read(job, log, code)` gives its cases, or None.

It may also have `readable(log)`, `gaps(job)` to say which tests it could not run, and `applies(folder)` where
its `STARTED_BY` also matches another runner.
"""
