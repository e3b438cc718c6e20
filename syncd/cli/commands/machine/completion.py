"""`syncd completion`."""

import click
from click.shell_completion import get_completion_class


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(ctx: click.Context, shell: str) -> None:
    """Print the script that completes syncd's commands and options.

    \b
    Examples:
      eval "$(syncd completion bash)"    # in ~/.bashrc
      eval "$(syncd completion zsh)"     # in ~/.zshrc
      syncd completion fish > ~/.config/fish/completions/syncd.fish
    """
    completer = get_completion_class(shell)
    assert completer is not None
    click.echo(completer(ctx.find_root().command, {}, "syncd", "_SYNCD_COMPLETE").source())
