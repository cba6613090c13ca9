"""The `pawl` command, and `python -m pawl`."""


def main() -> None:
    from pawl.cli.main import pawl

    pawl(prog_name="pawl")


if __name__ == "__main__":
    main()
