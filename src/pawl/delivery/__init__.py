"""`deliver: pull_request`: a branch and a request for each feature."""
