"""The `bitlayout` command."""


def main() -> None:
    from bitlayout.cli.app import run

    run()
