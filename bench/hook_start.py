"""The CPU time of one hook process against `python -c 'import json'`, with a 50 MB transcript."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from pawl.commands.init import drop_in

RUNS = 31


def cpu_ms(command: list[str], sent: str = "") -> float:
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True)
    process.stdin.write(sent)
    process.stdin.close()
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return (usage.ru_utime + usage.ru_stime) * 1000


def reply(id: str) -> str:
    content = [{"type": "text", "text": "word " * 1000}, {"type": "tool_use", "id": id}]
    message = {"id": id, "model": "claude-sonnet-5-6", "content": content, "usage": {"output_tokens": 1}}
    return json.dumps({"type": "assistant", "message": message}) + "\n"


def main(root: Path) -> None:
    drop_in(root)
    (transcript := root / ".git/session.jsonl").write_text("".join(reply(f"old{n}") for n in range(10_000)))
    output = {"stdout": Path(json.__file__).read_text()[-4000:], "stderr": ""}

    def hook(name: str, n: int) -> float:
        call = {"tool_name": "Bash", "tool_input": {"command": f"cat src/{n}.py"}, "tool_use_id": f"{name}{n}"}
        with transcript.open("a") as file:
            file.write(reply(call["tool_use_id"]))
        event = {"session_id": "s", "transcript_path": str(transcript), "cwd": str(root), "hook_event_name": name}
        event |= {**call, "prompt": "go", "tool_response": output, "tool_calls": [call]}
        return cpu_ms(["sh", str(root / ".pawl/claude-hook")], json.dumps(event))

    print(f"Once a session, to read the settings and all of the transcript: {hook('UserPromptSubmit', -1):.0f} ms")
    for name in ("UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolBatch", "Stop"):
        pairs = [(hook(name, n), cpu_ms([sys.executable, "-c", "import json"])) for n in range(RUNS)]
        ours, bare = map(median, zip(*pairs, strict=True))
        print(f"{name:<17} {ours:5.1f} ms, against {bare:4.1f} ms: {ours / bare:.2f}x")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder).resolve())
