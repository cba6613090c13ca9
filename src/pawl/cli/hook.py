import click


@click.command("hook")
def command() -> None:
    """Answer one Claude Code hook event, read from standard input."""
    from pawl.engines.claude_code.hook import main

    main()
