"""`tallygate completion`."""

from typing import Annotated, Literal

import typer

from tallygate.cli.output import AsJson, print_json
from tallygate.cli.tree.completing import REQUEST

_SCRIPTS = {
    "bash": rf"""_tallygate() {{
    local word rest
    COMPREPLY=()
    while IFS=$'\t' read -r word rest; do
        COMPREPLY+=("$word")
    done < <(tallygate {REQUEST} "${{COMP_WORDS[@]:1:COMP_CWORD}}" 2>/dev/null)
    if [[ ${{COMPREPLY[0]-}} == */ ]]; then compopt -o nospace 2>/dev/null; fi
}}
complete -o default -F _tallygate tallygate""",
    "zsh": rf"""_tallygate() {{
    local -a offers
    offers=(${{(f)"$(tallygate {REQUEST} "${{(@)words[2,CURRENT]}}" 2>/dev/null)"}})
    offers=(${{offers%$'\t'}})
    if (( ! $#offers )); then
        _files
    elif [[ $offers[1] == */ ]]; then
        compadd -S '' -a offers
    else
        offers=(${{offers/$'\t'/:}})
        _describe tallygate offers
    fi
}}
(( $+functions[compdef] )) || {{ autoload -Uz compinit && compinit }}
compdef _tallygate tallygate""",
    "fish": rf"""function __tallygate
    set -l words (commandline -opc)
    set -e words[1]
    set -l typed (commandline -ct)
    set -l offers (tallygate {REQUEST} $words "$typed" 2>/dev/null)
    if set -q offers[1]
        printf '%s\n' $offers
    else
        __fish_complete_path "$typed"
    end
end
complete -c tallygate -f -a '(__tallygate)'""",
}


def completion(
    shell: Annotated[Literal["bash", "zsh", "fish"], typer.Argument(help="Your shell.")],
    as_json: AsJson = False,
) -> None:
    """Print the script that completes commands, options and tenants. Have your shell read it at its start."""
    if as_json:
        print_json({"script": _SCRIPTS[shell]})
    else:
        typer.echo(_SCRIPTS[shell])
