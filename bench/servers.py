"""The main job and `pawl smoke` through servers that others wrote: llama-server, and the LiteLLM proxy.

Needs llama-server on PATH or in .toolchains, and the `local` extra. For LiteLLM, in a virtual environment of its own:
    python3 -m venv ~/litellm && ~/litellm/bin/pip install 'litellm[proxy]'
    .venv/bin/python bench/servers.py --litellm ~/litellm/bin/litellm
"""

import argparse
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from scratch import TEST, environment, make_project, start_repository

from pawl.models.local.server import serve
from pawl.testing import ScriptedModel, call

ROOT = Path(__file__).resolve().parents[1]
WINDOW = 8192
KEY = "sk-dummy"
DOWNLOADS = ("MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "AUTOROUTER_PRESETS", "BLOG_POSTS", "POLICY_TEMPLATES")


@contextmanager
def litellm(program, scratch, routes):
    """The proxy's address. It listens on loopback, reports to nobody, and reads its prices from its own files."""
    models = [{"model_name": name, "litellm_params": {**route, "api_key": KEY}} for name, route in routes.items()]
    config = {"model_list": models, "general_settings": {"master_key": KEY}}
    (scratch / "litellm.yaml").write_text(json.dumps(config))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [program, "--config", "litellm.yaml", "--host", "127.0.0.1", "--port", str(port), "--telemetry", "False"]
    env = environment(scratch, None) | {"LITELLM_MODE": "PRODUCTION"}  # which reads no .env file
    env |= {f"LITELLM_LOCAL_{name}": "True" for name in DOWNLOADS}
    log = scratch / "litellm.log"
    with log.open("w") as file, subprocess.Popen(command, cwd=scratch, env=env, stdout=file, stderr=file) as proxy:
        try:
            while not listens(port):
                if proxy.poll() is not None:
                    sys.exit(f"LiteLLM did not start:\n{log.read_text()[-2000:]}")
                time.sleep(0.5)
            yield f"http://127.0.0.1:{port}"
        finally:
            proxy.terminate()


def listens(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


def pawl(root, url, *arguments):
    env = environment(root.parent, None) | {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": KEY}
    return subprocess.run(["pawl", *arguments], cwd=root, env=env, stdout=subprocess.PIPE, text=True)


def textkit(scratch):
    root = shutil.copytree(ROOT / "examples/textkit", scratch / "textkit", ignore=shutil.ignore_patterns("*cache*"))
    settings = {
        "model": "small",
        "prices": {"small": {"input": 0, "output": 0}},
        "context": {"max_tokens": WINDOW},
        "max_output_tokens": 150,
        "architecture": "direct",
        "test": "python -m pytest",
        "safety_rails": {"max_steps": 3},
    }
    (root / "agent.yaml").write_text(json.dumps(settings))
    start_repository(root)
    return root


def main_job(root, url, feature):
    started = time.monotonic()
    run = pawl(root, url, "run", "--json", "--feature", feature)
    events = [
        json.loads(line) for path in root.glob(".git/pawl/runs/*.jsonl") for line in path.read_text().splitlines()
    ]
    replies = [event for event in events if "stop_reason" in event]
    counted = sum(bool(reply["usage"].get("output_tokens")) for reply in replies)
    listed = json.loads(pawl(root, url, "status", "--json").stdout)["features"]
    status = next(each["status"] for each in listed if each["id"] == feature)
    print(
        f"exit {run.returncode}; {feature} is {status}; {len(replies)} replies, "
        f"{counted} with usage; ${sum(float(event.get('cost', 0)) for event in replies):.6f}; "
        f"{time.monotonic() - started:.0f} s"
    )


def main(program, model):
    os.environ["PATH"] += f"{os.pathsep}{ROOT}/.toolchains/bin"
    if not shutil.which("llama-server"):
        sys.exit("llama-server is not on PATH. Install llama.cpp, or run .ci/toolchains.")
    script = [call("write_file", path="it.py", content="DONE = True\n"), call("run_tests")]
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        llama = stack.enter_context(serve(model, WINDOW)).url
        scripted = stack.enter_context(ScriptedModel([*script, call("complete_task", summary="Wrote it.")]))
        addresses = {"llama-server": llama}
        if program:
            routes = {
                "small": {"model": "hosted_vllm/small", "api_base": f"{llama}/v1"},  # translates to chat completions
                "claude-sonnet-5-6": {"model": "anthropic/claude-sonnet-5-6", "api_base": scripted.url},
            }
            addresses["LiteLLM"] = stack.enter_context(litellm(program, scratch, routes))
            print("LiteLLM, serving a scripted model that calls tools", flush=True)
            root = make_project(scratch / "scripted", {"it": TEST.format("it")}, model="claude-sonnet-5-6")
            main_job(root, addresses["LiteLLM"], "it")
            bill = scripted.bill({"input": 2, "output": 10, "cache_read": 0.1})
            print(f"The scripted model billed ${bill:.6f}, and found {len(scripted.violations)} invalid requests.")
        for name, url in sorted(addresses.items()):
            print(f"\n{name}, serving {model}", flush=True)
            main_job(root := textkit(scratch / name), url, "word-count")
            settings = json.loads((root / "agent.yaml").read_text()) | {"max_output_tokens": 24}  # a CPU is slow
            (root / "agent.yaml").write_text(json.dumps(settings))
            print(pawl(root, url, "smoke").stdout, flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--litellm", metavar="PROGRAM", type=os.path.abspath, help="without it, only llama-server")
    parser.add_argument("--model", default="local:HuggingFaceTB/SmolLM2-360M-Instruct")
    options = parser.parse_args()
    main(options.litellm, options.model)
