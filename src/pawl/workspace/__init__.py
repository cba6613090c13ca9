"""Git, files, processes and the sandbox."""
