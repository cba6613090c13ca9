"""One adapter a test runner: `prepare(job)` makes it report, and `read(job, log)` gives its cases, or None."""
