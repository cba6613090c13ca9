"""One adapter a test runner: `prepare(job)` makes it report, and `read(job, log, code)` gives its cases, or None.

It may also have `readable(log)`, and `gaps(job)` to say which tests it could not run.
"""
