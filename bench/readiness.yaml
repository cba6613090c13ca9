# Public repositories on GitHub for readiness.py, all chosen before any was tried.
worked_on:
  - tox-dev/platformdirs
  - jazzband/django-taggit
  - carltongibson/django-filter
  - pallets/itsdangerous
  - python-humanize/humanize
  - hukkin/tomli
  - theskumar/python-dotenv
  - python-poetry/cleo
  - sindresorhus/slugify
  - minimistjs/minimist
  - npm/ini
  - unjs/defu
  - vercel/ms
  - jshttp/cookie
  - expressjs/cors
  - elysiajs/elysia-cors
  - arcanis/clipanion
  - google/uuid
  - julienschmidt/httprouter
  - servo/rust-fnv
  - DaveGamble/cJSON
  - leethomason/tinyxml2
  - stleary/JSON-java
  - ankane/chartkick
  - tj/terminal-table
# In the same proportions, rounded. Nothing in Pawl is to be changed for these before they have been measured.
held_back:
  - pallets-eco/blinker
  - jazzband/django-widget-tweaks
  - tkem/cachetools
  - sindresorhus/p-limit
  - ljharb/qs
  - unjs/destr
  - jshttp/mime-types
  - mitchellh/go-homedir
  - json-c/json-c
  - ankane/safely
