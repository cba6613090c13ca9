"""Code that runs inside the project's test runner, on its Python or node. It imports nothing from Pawl."""
