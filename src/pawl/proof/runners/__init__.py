"""One adapter a test runner: `prepare(job)` makes it report, and `read(job, log, code)` gives its cases, or None.

It may also have `readable(log)`, `gaps(job)` to say which tests it could not run, and `applies(folder)` where
its `STARTED_BY` also matches another runner.

One that can run tests by name has a `FILTER`: "each file", or "all files" where one filter serves the whole run, so
that it is given `job.names` for every file or for none. A filter may let more tests through than were named.
"""
