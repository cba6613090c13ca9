"""Parts that most runs do without: the cluster and language servers."""
