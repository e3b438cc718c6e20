"""`syncd completion`."""

import click
from click.shell_completion import get_completion_class

# A zsh that nobody has set up has no `compdef`, which the script needs.
_START_ZSH_COMPLETION = "(( $+functions[compdef] )) || { autoload -Uz compinit && compinit -i; }"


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
    script = completer(ctx.find_root().command, {}, "syncd", "_SYNCD_COMPLETE").source()
    if shell == "zsh":
        first, _, rest = script.partition("\n")
        script = f"{first}\n{_START_ZSH_COMPLETION}\n{rest}"
    click.echo(script)
