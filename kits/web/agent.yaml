# Adds a browser and a check of changed pages to the coding agent. Its keys: settings.schema.json.
serve: auto
