"""What a browser step adds to the context, on Django's admin site with 100 users. Needs the `dev` extra."""

import math
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from pawl import Call
from pawl.commands.tool import ToolRunner
from pawl.kit.load import Kit
from pawl.session.compaction import CHARACTERS_PER_TOKEN

USERS = """from django.contrib.auth.models import User
User.objects.create_superuser("admin", password="bench")
User.objects.bulk_create(User(username=f"user{n}", email=f"user{n}@example.com") for n in range(99))"""
STEPS = [
    ("open", "/", ""),
    ("open", "/admin/", ""),
    ("type", "Username", "admin"),
    ("type", "Password", "bench"),
    ("click", "Log in", ""),
    ("click", "Users", ""),
    ("click", "user1", ""),
    ("screenshot", "", ""),
]

with tempfile.TemporaryDirectory() as scratch:
    for arguments in (["-m", "django", "startproject", "shop", "."], ["manage.py", "migrate"]):
        subprocess.run([sys.executable, *arguments], cwd=scratch, check=True, capture_output=True)
    subprocess.run([sys.executable, "manage.py", "shell", "-c", USERS], cwd=scratch, check=True, capture_output=True)
    serve = {"command": f"{sys.executable} manage.py runserver --noreload $PORT"}
    kit = Kit(Path(scratch), {"serve": serve}, "web")
    with closing(ToolRunner(kit, kit.offered())) as runner:
        for action, target, text in STEPS:
            started = time.monotonic()
            result = runner.use(
                Call("bench", "browser", {"action": action, "target": target, "text": text}, "Measure.")
            )
            assert not result.is_error, result.text
            tokens = math.ceil(len(result.text) / CHARACTERS_PER_TOKEN) + sum(image.tokens for image in result.images)
            print(
                f"{action} {target}: {len(result.text)} characters, {tokens} tokens, {time.monotonic() - started:.1f} s"
            )
            if "--show" in sys.argv:
                print(result.text, end="\n\n")
