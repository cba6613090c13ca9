from forges import hosted  # noqa: F401
