"""The `tsne` command. Its modules import heavy libraries only once they run, so that `--help` is quick."""

import click

from tsne_cli.embed import embed
from tsne_cli.job_commands import COMMANDS as JOB_COMMANDS
from tsne_cli.serve_commands import COMMANDS as SERVE_COMMANDS


@click.group(
    commands=[embed, *JOB_COMMANDS, *SERVE_COMMANDS],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(package_name="tsne-service")
def main() -> None:
    """Make t-SNE maps, in this process or on a service. Start with `tsne embed FILE --plot map.png`."""
