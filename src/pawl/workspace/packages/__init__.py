"""Package managers: telling which a project uses, and adding a package with it."""
